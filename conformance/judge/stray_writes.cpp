#include "assay/conformance/judge/stray_writes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace assay::conformance {
namespace {

using namespace opinfo;

/// Buffers are read back in pieces, so that a huge one is not held twice.
constexpr std::size_t piece_bytes = 1 << 24;

Defect stray_write_at(const Memory& memory, int tensor, std::size_t byte, const Suspect& suspect) {
  const Slot<const TensorSpec>& slot = memory.slots()[tensor];
  const std::string name = suspect.role.empty() ? slot.name() : std::string(suspect.role);
  const auto distance = static_cast<std::int64_t>(byte) - static_cast<std::int64_t>(Memory::guard);
  const std::int64_t past = distance - static_cast<std::int64_t>(memory.storage_bytes(tensor));
  std::string deed;
  if (distance < 0 || past >= 0) {
    deed = fmt::format("wrote to byte {} {} the storage of {}", distance < 0 ? -distance : past + 1,
                       distance < 0 ? "before" : "past", name);
  } else {
    const std::int64_t position = distance / element_size(slot.spec->dtype);
    bool element = false;
    slot.spec->geometry.for_each_position([&](std::int64_t at) { element |= at == position; });
    deed = element
               ? fmt::format("changed {}{}", suspect.role.empty() ? "its input " : "", name)
               : fmt::format("overwrote position {} of the storage of {}, a gap", position, name);
  }
  Defect defect = broken_rule(Symptom::memory, fmt::format("{} {}", suspect.writer, deed));
  defect.subject = name;
  return defect;
}

/// Puts the original bytes back wherever the call was meant to write. `piece` is that part of the
/// owner's buffer which begins at `start`.
void restore_targets(const Memory& memory, std::span<const Target> targets, int owner,
                     std::size_t start, Bytes& piece) {
  const Bytes& original = memory.buffer(owner);
  for (const auto& [tensor, geometry] : targets) {
    if (memory.owner(tensor) != owner) {
      continue;
    }
    const auto restore = [&, size = element_size(memory.slots()[tensor].spec->dtype)](
                             std::int64_t position, std::int64_t count) {
      const std::size_t first = std::max(Memory::guard + position * size, start);
      const std::size_t end =
          std::min(Memory::guard + (position + count) * size, start + piece.size());
      if (first < end) {
        std::memcpy(&piece[first - start], &original[first], end - first);
      }
    };
    if (geometry.is_dense()) {
      restore(geometry.offset, geometry.count());
    } else {
      geometry.for_each_position([&](std::int64_t position) { restore(position, 1); });
    }
  }
}

}  // namespace

std::vector<Target> targets_of(const Memory& memory, std::span<const Result> results) {
  std::vector<Target> targets;
  for (const Result& result : results) {
    if (result.target && !result.view) {
      targets.push_back({*result.target, memory.slots()[*result.target].spec->geometry});
    }
  }
  return targets;
}

std::vector<Defect> find_stray_writes(Backend& backend, const Memory& memory,
                                      const StagedCall& staged, std::span<const Target> targets,
                                      Suspect suspect) {
  backend.read_ahead({}, staged.guarded());
  std::vector<Defect> defects;
  for (int tensor = 0; tensor < std::ssize(memory.slots()); ++tensor) {
    if (memory.owner(tensor) != tensor ||
        is_resizable(*memory.call().schema, memory.slots()[tensor])) {
      continue;
    }
    const Bytes& original = memory.buffer(tensor);
    for (std::size_t start = 0; start < original.size(); start += piece_bytes) {
      Bytes piece(std::min(piece_bytes, original.size() - start));
      backend.download(staged.buffer(tensor), start, piece);
      restore_targets(memory, targets, tensor, start, piece);
      if (std::memcmp(piece.data(), &original[start], piece.size()) != 0) {
        const auto changed = std::mismatch(piece.begin(), piece.end(), &original[start]).first;
        defects.push_back(
            stray_write_at(memory, tensor, start + (changed - piece.begin()), suspect));
        break;
      }
    }
  }
  return defects;
}

Snapshot::Snapshot(Backend& backend, Handles tensors)
    : backend_(backend), tensors_(std::move(tensors)) {
  backend_.read_ahead(tensors_);
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    elements_.push_back(read(i));
  }
}

std::optional<std::size_t> Snapshot::first_changed() const {
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    if (read(i) != elements_[i]) {
      return i;
    }
  }
  return std::nullopt;
}

Bytes Snapshot::read(std::size_t tensor) const {
  return backend_.read(tensors_[tensor], backend_.describe(tensors_[tensor]));
}

}  // namespace assay::conformance
