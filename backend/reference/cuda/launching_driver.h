// The part of the CUDA driver that needs nothing of the device but launch.h and primitives.h.
#pragma once

#include "assay/reference/core/tensor.h"
#include "assay/reference/cuda/staging.h"

namespace assay::reference::cuda {

/// Generated: installs the functors of every family.
void install_functors();

class LaunchingDriver : public Driver {
 public:
  void release(void* block, std::size_t bytes) noexcept final;
  void upload(const Transfer& transfer) final { staging_.upload(transfer); }
  void download(std::span<const Transfer> transfers) final { staging_.download(transfers); }
  void copy(const Walk& walk) final;
  void fill(const Walk& walk, const AnyElement& element) final;
  void map(const Program& program, const Walk& walk) final;
  void reduce(const Reduction& reduction) final;
  void scan(const LineScan& scan) final;
  void batch(void (*work)(const void*), const void* context) final;
  void gather(const Walk& walk, std::int64_t step) final;
  void scatter(const Walk& walk, std::int64_t step, Combine how) final;
  void multiply(const MatrixProduct& product) override;
  Tensor true_positions(const Tensor& mask) final;
  Tensor sort_rows(Tensor values, bool descending) final;

 protected:
  /// `locked` is page-locked host memory of Staging::capacity bytes.
  explicit LaunchingDriver(std::byte* locked) : staging_(*this, locked) { install_functors(); }
  ~LaunchingDriver() = default;

  /// Takes back a block once every kernel that uses it has been launched.
  virtual void reclaim(void* block, std::size_t bytes) noexcept = 0;

 private:
  Staging staging_;
};

}  // namespace assay::reference::cuda
