#include "assay/conformance/judge/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/conformance/cases/variations.h"
#include "assay/conformance/judge/choices.h"
#include "assay/opinfo/random.h"

namespace assay::conformance {
namespace {

void check_repeat(Subject& subject, const Case& item, Evidence& evidence) {
  std::string previous;
  for (opinfo::Call& call : repeat_sequence(item.call)) {
    const Case next{Check::values, std::move(call)};
    Verdict verdict = judge(subject, next, evidence.further_ulps);
    if (verdict.outcome == Outcome::unsupported && previous.empty()) {
      throw Undeclared{"the plain form of this call"};
    }
    evidence.elements += verdict.elements;
    if (verdict.outcome == Outcome::failed) {
      evidence.failure = std::move(verdict.failure);
      evidence.failure.culprit = to_id(next);
      evidence.failure.context +=
          previous.empty() ? ""
                           : fmt::format("\nin call   {}\nafter     {}", to_id(next), previous);
      return;
    }
    previous = to_id(next);
  }
  if (opinfo::opinfo_of(*item.call.schema).random) {
    check_seeding(subject, item);
  }
}

void run_check(Subject& subject, const Case& item, Evidence& evidence) {
  switch (item.check) {
    case Check::errors:
      return check_refusal(subject, item, evidence);
    case Check::grad:
    case Check::gradgrad:
      return check_gradient(subject, item, evidence);
    case Check::programs:
      return check_program(subject, item, evidence);
    case Check::repeat:
      return check_repeat(subject, item, evidence);
    default:
      return check_call(subject, item, evidence);
  }
}

/// Throws BackendError.
const char* try_copies(Backend& backend) {
  constexpr std::size_t guard = opinfo::Memory::guard;
  constexpr std::int64_t count = 300;
  constexpr std::size_t patch = guard + 36;
  opinfo::Random random(0);
  opinfo::Bytes sent(2 * guard + count * sizeof(float));
  // With this bit clear no four bytes are a NaN, which a backend might not keep.
  std::ranges::generate(sent, [&] { return std::byte(random.next() & 0xBF); });

  const Buffer buffer = backend.allocate(sent.size() - 2 * guard, guard);
  backend.upload(buffer, 0, sent);
  std::reverse(sent.begin() + patch, sent.begin() + patch + 100);
  backend.upload(buffer, patch, std::span(sent).subspan(patch, 100));

  opinfo::Bytes received(sent.size());
  backend.download(buffer, 0, std::span(received).first(patch));
  backend.download(buffer, patch, std::span(received).subspan(patch));
  if (received != sent) {
    return "`download` does not give back what `upload` was given";
  }
  const opinfo::Geometry geometry = opinfo::Geometry::contiguous({3, count / 3});
  const Tensor tensor = backend.make_tensor(buffer, Dtype::float32, geometry);
  const Description description = backend.describe(tensor.get());
  if (description.dtype != Dtype::float32 || description.geometry != geometry) {
    return "`describe` does not give back what `make_tensor` was given";
  }
  const auto reads_right = [&] {
    return std::ranges::equal(backend.read(tensor.get(), description),
                              std::span(sent).subspan(guard, count * sizeof(float)));
  };
  if (!reads_right()) {
    return "`read` does not give the bytes between the buffer's guards";
  }

  std::ranges::reverse(sent);
  const BufferImage image = {buffer.get(), sent};
  backend.upload({&image, 1});
  if (!reads_right()) {
    return "`upload_batch` does not do what `upload` does";
  }
  backend.read_ahead({tensor.get()}, {&image, 1});
  backend.download(buffer, 0, received);
  return received == sent && reads_right()
             ? ""
             : "`download_batch` does not give what `download` and `read` give";
}

}  // namespace

Verdict judge(Subject& subject, const Case& item, double further_ulps) {
  const auto check = [&](Evidence& evidence) {
    run_check(subject, item, evidence);
    if (item.check != Check::values) {
      evidence.worst = {};
    }
  };
  return verdict_of(check, further_ulps);
}

std::string preflight(Backend& backend) {
  try {
    return try_copies(backend);
  } catch (const BackendError& error) {
    return std::string("copying a buffer in and out failed: ") + error.what();
  }
}

}  // namespace assay::conformance
