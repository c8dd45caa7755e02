#include "assay/conformance/expectations/update.h"

#include <unistd.h>

#include <algorithm>

#include "assay/conformance/expectations/writer.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"

namespace assay::conformance {
namespace {

using Entries = std::vector<Expectation>;

/// The entry with the same text, or else one that is about the same failures.
Entries::iterator find_like(Entries& entries, const Expectation& wanted) {
  const auto same = std::ranges::find(entries, wanted.text, &Expectation::text);
  return same != entries.end() ? same : std::ranges::find_if(entries, [&](const Coverage& entry) {
    return entry == wanted;
  });
}

void carry_over(const Expectations& base, Expectations& file) {
  for (const Expectation& entry : base.entries) {
    if (find_like(file.entries, entry) == file.entries.end()) {
      file.entries.push_back(entry);
    }
  }
  if (file.limits_text.empty()) {
    file.limits_text = base.limits_text;
  }
  file.supported.insert(base.supported.begin(), base.supported.end());
}

void revise(Expectation& entry, const Revision& revision, const Update& update) {
  std::erase_if(entry.counts, [&](const auto& count) {
    const Cell& cell = count.first;
    return revision.recounted.contains(cell.overload) && cell.source == update.source &&
           allows(update.selection.checks, cell.check) &&
           allows(update.selection.dtypes, cell.dtype);
  });
  if (entry.text == revision.entry.text) {
    entry.text += revision.pins;
  }
  apply(revision.recount, entry);
}

Changes apply(const Update& update, Expectations& file) {
  Changes changes;
  for (const Revision& revision : update.revisions) {
    const auto entry = find_like(file.entries, revision.entry);
    if (entry == file.entries.end()) {
      continue;
    }
    // One that was edited during the run stays, and the next run says whether it is stale.
    if (revision.stale && entry->text == revision.entry.text) {
      changes.dropped.push_back(std::move(*entry));
      file.entries.erase(entry);
      continue;
    }
    const std::string before = to_text(*entry);
    revise(*entry, revision, update);
    if (to_text(*entry) != before) {
      changes.revised.push_back(*entry);
    }
  }
  changes.kept = file.entries.size();
  for (const Expectation& entry : update.fresh) {
    if (find_like(file.entries, entry) == file.entries.end()) {
      file.entries.push_back(entry);
      changes.added.push_back(entry);
    }
  }
  file.declarations.record(update.backend);
  for (const auto& [overload, offer] : update.offers) {
    file.supported[overload].value = offer;
  }
  return changes;
}

[[noreturn]] void save_beside(const std::filesystem::path& path, Expectations file,
                              const Update& update, std::string_view cause) {
  const std::string spare = fmt::format("{}.{}.recorded", path.string(), ::getpid());
  apply(update, file);
  write_file(spare, to_text(file));
  throw UserError(
      "{}\nThat was saved during the run, so it is left as it is. The recording is in {}", cause,
      spare);
}

}  // namespace

void apply(const Recount& recount, Expectation& entry) {
  for (const auto& [cell, count] : recount.counts) {
    entry.counts[cell] = count;
  }
  if (entry.steady && !recount.steady) {
    entry.steady = false;
    entry.text += field_text("steady", "no");
  }
  for (auto& [cell, count] : entry.counts) {
    if (!entry.steady) {
      count.cases = 0;
      count.excused += count.taken_over;
    }
    count.taken_over = 0;
  }
}

Changes update_expectations(const std::filesystem::path& path, const Expectations& base,
                            const Update& update) {
  Changes changes;
  update_file(path, max_expectations_bytes, [&](std::string_view content) {
    Expectations file = base;
    try {
      if (!content.empty()) {
        file = parse_expectations(content, path.string());
      }
    } catch (const UserError& error) {
      save_beside(path, base, update, error.what());
    }
    if (!would_replace(path, base.file)) {
      carry_over(base, file);
    }
    changes = apply(update, file);
    return to_text(file);
  });
  return changes;
}

}  // namespace assay::conformance
