#include "assay/conformance/judge/signatures.h"

#include <cstring>
#include <optional>
#include <utility>

#include "assay/opinfo/opinfo.h"
#include "assay/opinfo/random.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

constexpr std::int64_t least_count = 2000;
constexpr std::int64_t most_count = 1 << 22;
/// Several times the pairs of values that two operands' patterns make.
constexpr std::size_t slot_count = 1 << 15;

std::optional<Geometry> broadcast_to(const Geometry& geometry, const Shape& sizes) {
  const std::int64_t added = std::ssize(sizes) - geometry.rank();
  Geometry expanded{sizes, Shape(sizes.size(), 0), geometry.offset};
  for (std::int64_t axis = 0; added >= 0 && axis < geometry.rank(); ++axis) {
    if (geometry.sizes[axis] == sizes[axis + added]) {
      expanded.strides[axis + added] = geometry.strides[axis];
    } else if (geometry.sizes[axis] != 1) {
      return std::nullopt;
    }
  }
  return added >= 0 ? std::optional(expanded) : std::nullopt;
}

template <class Word>
std::uint64_t load(const std::byte* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

}  // namespace

std::uint64_t mix(std::uint64_t signature, const std::byte* element, std::size_t size) {
  if (size > sizeof signature) {
    return mix(mix(signature, element, size / 2), element + size / 2, size / 2);
  }
  const std::uint64_t bits = size == 4   ? load<std::uint32_t>(element)
                             : size == 8 ? load<std::uint64_t>(element)
                             : size == 2 ? load<std::uint16_t>(element)
                                         : load<std::uint8_t>(element);
  return Random(signature ^ bits).next();
}

Signatures signatures_of(const Memory& memory, int result, const Shape& sizes) {
  const Schema& schema = *memory.call().schema;
  const std::int64_t count = count_of(sizes);
  if (count < least_count || count > most_count || !opinfo_of(schema).pointwise) {
    return {};
  }
  // A tensor that goes with a whole list is the same for all the elements of a member.
  const bool of_list = schema.family.starts_with("_foreach_");
  Signatures signatures(count, hash(schema.name));
  for (int tensor = 0; tensor < std::ssize(memory.slots()); ++tensor) {
    const auto& [parameter, spec, item] = memory.slots()[tensor];
    if (parameter->is_out() || (of_list && item != result)) {
      continue;
    }
    const std::optional<Geometry> geometry = broadcast_to(spec->geometry, sizes);
    if (!geometry) {
      return {};
    }
    std::uint64_t* next = signatures.data();
    geometry->for_each_position([&next, size = element_size(spec->dtype),
                                 storage = memory.storage(tensor)](std::int64_t position) {
      *next = mix(*next, storage + position * size, size);
      ++next;
    });
  }
  return signatures;
}

std::uint8_t& SeenSignatures::note_for(std::uint64_t signature) {
  signatures_.resize(slot_count);
  notes_.resize(slot_count);
  const std::size_t slot = signature % slot_count;
  if (std::exchange(signatures_[slot], signature) != signature) {
    notes_[slot] = 0;
  }
  return notes_[slot];
}

}  // namespace assay::conformance
