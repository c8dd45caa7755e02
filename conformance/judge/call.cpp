// The checks that make a single call.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "assay/conformance/judge/choices.h"
#include "assay/conformance/judge/compare.h"
#include "assay/conformance/judge/prediction.h"
#include "assay/conformance/staging.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// Buffers are read back in pieces, so that a huge one is not held twice.
constexpr std::size_t piece_bytes = 1 << 24;

std::string describe_stray_write(const Memory& memory, int tensor, std::size_t byte) {
  const Slot<const TensorSpec>& slot = memory.slots()[tensor];
  const auto distance = static_cast<std::int64_t>(byte) - static_cast<std::int64_t>(Memory::guard);
  const std::int64_t past = distance - static_cast<std::int64_t>(memory.storage_bytes(tensor));
  if (distance < 0 || past >= 0) {
    return fmt::format("the call wrote to byte {} {} the storage of {}",
                       distance < 0 ? -distance : past + 1, distance < 0 ? "before" : "past",
                       slot.name());
  }
  const std::int64_t position = distance / element_size(slot.spec->dtype);
  bool element = false;
  slot.spec->geometry.for_each_position([&](std::int64_t at) { element |= at == position; });
  return element ? fmt::format("the call changed its input {}", slot.name())
                 : fmt::format("the call overwrote position {} of the storage of {}, a gap",
                               position, slot.name());
}

class CallCheck {
 public:
  CallCheck(Subject& subject, const Case& item)
      : backend_(subject.backend), check_(item.check), prediction_(subject, item) {
    if (check_ == Check::strides) {
      subject.support.require(ASSAY_CAN_STRIDED, "strided operands");
    }
  }

  UlpError run() {
    const StagedCall staged(backend_, memory_);
    for (AssayTensor* tensor : staged.tensors()) {
      before_.push_back(backend_.describe(tensor));
    }
    dirty_allocator();
    std::vector<Tensor> returned;
    try {
      if (returns_number(*memory_.call().schema)) {
        check_number(invoke_for_number(backend_, memory_.call(), staged.tensors()));
      } else {
        returned = invoke(backend_, memory_.call(), staged.tensors());
      }
    } catch (const BackendError& error) {
      // Only a backend that declares validation promises to tell a refusal from a failure.
      if (expected_.may_refuse &&
          (error.status() == ASSAY_INVALID_ARGUMENT || !backend_.info().has(ASSAY_CAN_VALIDATE))) {
        return {};
      }
      throw;
    }
    const std::string stray_write = find_stray_write(staged);
    try {
      if (!returns_number(*memory_.call().schema)) {
        check_results(staged, returned);
      }
    } catch (Failure& failure) {
      failure.message += show_operands(
          memory_, expected_.results.empty() ? Shape() : expected_.results.front().sizes,
          failure.element);
      failure.message += stray_write.empty() ? "" : "\nalso      " + stray_write;
      throw;
    }
    if (!stray_write.empty() && judges_everything()) {
      throw Failure{Symptom::memory, stray_write};
    }
    check_arguments(staged);
    return check_ == Check::values && !expected_.stepwise ? worst_ : UlpError{};
  }

 private:
  /// `strides` and `zero-sign` are matters of their own, so that they can be left out.
  bool judges_everything() const { return check_ != Check::strides && check_ != Check::zero_sign; }

  /// Frees poisoned blocks of the results' sizes, so that an element left unwritten is not a
  /// lucky zero or the previous call's right answer.
  void dirty_allocator() {
    if (check_ == Check::values && std::ranges::none_of(operands_, [](const Operand& operand) {
          return operand.count() == 0;
        })) {
      return;
    }
    for (const Result& result :
         std::span(expected_.results).first(std::min(expected_.results.size(), 4UL))) {
      if (!result.view && result.count() > 0 && !result.target) {
        Bytes junk(result.count() * element_size(result.dtype));
        poison(junk, result.dtype, 1);
        backend_.upload(backend_.allocate(junk.size(), 0), 0, junk);
      }
    }
  }

  void check_number(const Scalar& scalar) const {
    const Result& result = expected_.results.front();
    const Bytes element = element_of(scalar, result);
    if (check_ == Check::zero_sign) {
      compare_zero_signs("result", result, element);
    } else {
      compare_values("result", result, element);
    }
  }

  void check_results(const StagedCall& staged, const std::vector<Tensor>& returned) {
    compare_count(returned, expected_.returned_count(*memory_.call().schema));
    const Handles results = result_handles(expected_, staged.tensors(), returned);
    if (judges_everything()) {
      follow_choices(backend_, expected_, results);
    }
    for (std::size_t i = 0; i < expected_.results.size(); ++i) {
      const Result& result = expected_.results[i];
      AssayTensor* const came_back = i < returned.size() ? returned[i].get() : nullptr;
      if (!result.opaque) {
        const std::string name = result.target          ? memory_.slots()[*result.target].name()
                                 : returned.size() == 1 ? "result"
                                                        : fmt::format("results[{}]", i);
        check_result(name, result, results[i], came_back);
      }
    }
    if (judges_everything()) {
      check_together(backend_, expected_, results);
    }
  }

  void check_result(const std::string& name, const Result& result, AssayTensor* tensor,
                    AssayTensor* came_back) {
    const Description got = backend_.describe(tensor);
    if (!judges_everything()) {
      check_detail(name, result, tensor, got);
      return;
    }
    compare_metadata(name, result, got);
    check_placement(name, result, got);
    const UlpError error = prediction_.compare(name, result, backend_.read(tensor, got));
    worst_ = error.ulps > worst_.ulps ? error : worst_;
    if (result.target && came_back != nullptr) {
      const Description same = backend_.describe(came_back);
      if (same.geometry != got.geometry ||
          (result.count() > 0 && same.storage_id != got.storage_id)) {
        throw Failure{Symptom::alias, fmt::format("the tensor that came back is not {}", name)};
      }
    }
  }

  void check_detail(std::string_view name, const Result& result, AssayTensor* tensor,
                    const Description& got) {
    if (got.geometry.sizes != result.sizes || got.dtype != result.dtype) {
      return;
    }
    if (check_ == Check::zero_sign) {
      compare_zero_signs(name, result, backend_.read(tensor, got));
    } else if (result.strides && !got.geometry.has_strides(*result.strides)) {
      throw Failure{Symptom::strides,
                    fmt::format("{} has strides {}, expected {}", name, show(got.geometry.strides),
                                show(*result.strides))};
    }
  }

  /// A view lies where it should, a target stays where it was, and anything else is new memory.
  void check_placement(const std::string& name, const Result& result, const Description& got) {
    if (result.count() == 0 || (result.view && !backend_.info().has(ASSAY_CAN_VIEWS))) {
      return;
    }
    const int home = result.target.value_or(0);
    if (result.view || (result.target && !may_grow(home))) {
      const bool outgrown = result.view && result.view->extent() * element_size(result.dtype) >
                                               operands_[home].storage_bytes;
      if (got.storage_id != before_[home].storage_id && !outgrown) {
        throw Failure{Symptom::alias, fmt::format("{} is not in the storage that {} had", name,
                                                  memory_.slots()[home].name())};
      }
      compare_geometry(name, result.view.value_or(before_[home].geometry), got);
      return;
    }
    if (opinfo_of(*memory_.call().schema).may_alias && !result.target) {
      return;
    }
    for (int i = 0; i < std::ssize(before_); ++i) {
      if (i != result.target && before_[i].geometry.count() > 0 &&
          got.storage_id == before_[i].storage_id) {
        throw Failure{Symptom::alias, fmt::format("{} shares memory with {}, but must be a copy",
                                                  name, memory_.slots()[i].name())};
      }
    }
    const bool as_asked = result.strides && got.geometry.has_strides(*result.strides);
    if (got.geometry.may_overlap_itself() && !as_asked) {
      throw Failure{Symptom::alias,
                    fmt::format("the elements of {} share memory: its strides are {}", name,
                                show(got.geometry.strides))};
    }
  }

  bool may_grow(int tensor) const {
    return is_resizable(*memory_.call().schema, memory_.slots()[tensor]);
  }

  /// The result that a tensor receives, if any.
  const Result* result_for(int tensor) const {
    const auto found = std::ranges::find(expected_.results, tensor, &Result::target);
    return found == expected_.results.end() ? nullptr : &*found;
  }

  /// Describes the first byte that changed outside the targets' elements, if there is one.
  std::string find_stray_write(const StagedCall& staged) {
    for (int tensor = 0; tensor < std::ssize(before_); ++tensor) {
      if (memory_.owner(tensor) != tensor || may_grow(tensor)) {
        continue;
      }
      const Bytes& original = memory_.buffer(tensor);
      for (std::size_t start = 0; start < original.size(); start += piece_bytes) {
        Bytes piece(std::min(piece_bytes, original.size() - start));
        backend_.download(staged.buffer(tensor), start, piece);
        restore_targets(tensor, start, piece);
        if (std::memcmp(piece.data(), &original[start], piece.size()) != 0) {
          const auto changed = std::mismatch(piece.begin(), piece.end(), &original[start]).first;
          return describe_stray_write(memory_, tensor, start + (changed - piece.begin()));
        }
      }
    }
    return {};
  }

  /// Puts the original bytes back wherever the call was meant to write.
  void restore_targets(int owner, std::size_t start, Bytes& piece) const {
    const Bytes& original = memory_.buffer(owner);
    for (const Result& result : expected_.results) {
      if (!result.target || result.view || memory_.owner(*result.target) != owner) {
        continue;
      }
      const Geometry& geometry = operands_[*result.target].geometry;
      const auto restore = [&, size = element_size(result.dtype)](std::int64_t position,
                                                                  std::int64_t count) {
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

  /// False for a change of geometry, and for the likes of `empty`, which may leave `out` as it is.
  bool must_write(const Result& result) const {
    return !result.view && result.count() > 0 &&
           (result.period != 1 || !result.at(0).is_open() ||
            opinfo_of(*memory_.call().schema).random);
  }

  /// Inputs keep their geometry and version, and each target's version grows.
  void check_arguments(const StagedCall& staged) {
    for (int i = 0; judges_everything() && i < std::ssize(before_); ++i) {
      const Description now = backend_.describe(staged.tensors()[i]);
      const Result* const received = result_for(i);
      // A schema that does not declare a write promises nothing about the version.
      const bool undeclared = !memory_.slots()[i].parameter->type.written;
      if (received == nullptr ? memory_.is_shared(i) : received->opaque || undeclared) {
        continue;
      }
      if (received == nullptr &&
          (now.geometry != before_[i].geometry || now.dtype != before_[i].dtype)) {
        throw Failure{Symptom::alias, fmt::format("the call changed the geometry of its input {}",
                                                  memory_.slots()[i].name())};
      }
      const bool grew = now.version > before_[i].version;
      const bool wrong = received == nullptr ? grew : !grew && must_write(*received);
      if (wrong && backend_.info().has(ASSAY_CAN_VERSIONS)) {
        throw Failure{
            Symptom::version,
            fmt::format("the version of {} {}", memory_.slots()[i].name(),
                        grew ? "grew, though it is only read" : "did not grow with the write")};
      }
    }
  }

  Backend& backend_;
  Check check_;
  Prediction prediction_;
  const Memory& memory_ = prediction_.memory();
  const std::vector<Operand>& operands_ = prediction_.operands();
  const Expected& expected_ = prediction_.expected();
  std::vector<Description> before_;
  UlpError worst_;
};

}  // namespace

UlpError check_call(Subject& subject, const Case& item) { return CallCheck(subject, item).run(); }

}  // namespace assay::conformance
