// Finds bytes that changed, though nothing was to write them.
#pragma once

#include <span>

#include "assay/conformance/judge/evidence.h"
#include "assay/conformance/plugin/staging.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {

/// Who may have written, and to what, as a message names them.
struct Suspect {
  std::string_view writer = "the call";
  std::string_view role = {};  ///< Stands for the tensor's name, if that would mean nothing.
};

/// The elements that a call may write: those of a geometry on one of its tensors' storage.
struct Target {
  int tensor;
  opinfo::Geometry geometry;
};

std::vector<Target> targets_of(const opinfo::Memory& memory,
                               std::span<const opinfo::Result> results);

/// A defect for each buffer that is not as `memory` has it, but for `targets`.
std::vector<Defect> find_stray_writes(Backend& backend, const opinfo::Memory& memory,
                                      const StagedCall& staged, std::span<const Target> targets,
                                      Suspect suspect = {});

/// The elements of tensors that have no buffer of ours, to see later whether they have changed.
class Snapshot {
 public:
  Snapshot(Backend& backend, Handles tensors);

  std::optional<std::size_t> first_changed() const;

 private:
  opinfo::Bytes read(std::size_t tensor) const;

  Backend& backend_;
  Handles tensors_;
  std::vector<opinfo::Bytes> elements_;
};

}  // namespace assay::conformance
