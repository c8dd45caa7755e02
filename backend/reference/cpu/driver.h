#pragma once

#include "assay/reference/core/driver.h"

namespace assay::reference::cpu {

class CpuDriver final : public Driver {
 public:
  void* allocate(std::size_t bytes) override;
  void release(void* block, std::size_t bytes) noexcept override;
  void upload(const Transfer& transfer) override { copy_bytes(transfer); }
  void download(std::span<const Transfer> transfers) override;
  void copy_bytes(const Transfer& transfer) override;
  void synchronize() override {}
  void copy(const Walk& walk) override;
  void fill(const Walk& walk, const AnyElement& element) override;
  void map(const Program& program, const Walk& walk) override;
  void reduce(const Reduction& reduction) override;
  void scan(const LineScan& scan) override;
  void batch(void (*work)(const void*), const void* context) override { work(context); }
  void gather(const Walk& walk, std::int64_t step) override;
  void scatter(const Walk& walk, std::int64_t step, Combine how) override;
  void multiply(const MatrixProduct& product) override;
  void fourier_transform(const Tensor& rows) override;
  Tensor true_positions(const Tensor& mask) override;
  Tensor sort_rows(Tensor keys, bool descending) override;
};

}  // namespace assay::reference::cpu
