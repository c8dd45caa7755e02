// What a device provides: memory, and the few loop skeletons that all operators are built from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace assay::reference {

enum class Device : std::uint8_t { cpu, cuda };

constexpr const char* name(Device device) { return device == Device::cpu ? "cpu" : "cuda"; }

/// What a scatter does with the element that it finds in its place.
enum class Combine : std::uint8_t { replace, add, multiply, greatest, least };

struct Transfer {
  void* target;
  const void* source;
  std::size_t bytes;
};

struct AnyElement;
struct LineScan;
struct MatrixProduct;
struct Program;
struct Reduction;
struct Walk;
class Tensor;

/// Kernels may run asynchronously, in the order of their calls.
class Driver {
 public:
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* block, std::size_t bytes) noexcept = 0;

  /// Copies from the host, whose memory is done with on return.
  virtual void upload(const Transfer& transfer) = 0;

  /// Copies to the host, and waits once for all of the transfers.
  virtual void download(std::span<const Transfer> transfers) = 0;

  /// Copies within the device.
  virtual void copy_bytes(const Transfer& transfer) = 0;
  virtual void synchronize() = 0;

  /// Converts operand 1 into operand 0.
  virtual void copy(const Walk& walk) = 0;

  /// Sets the only operand to an element of its dtype, which is on the host.
  virtual void fill(const Walk& walk, const AnyElement& element) = 0;

  /// Applies a functor to operands 1 and up, into operand 0.
  virtual void map(const Program& program, const Walk& walk) = 0;
  virtual void reduce(const Reduction& reduction) = 0;
  virtual void scan(const LineScan& scan) = 0;

  /// Calls `work(context)`. See kernels/batch.h.
  virtual void batch(void (*work)(const void*), const void* context) = 0;

  /// Sets operand 0 to what lies `step` bytes times the int64 operand 2 past operand 1.
  virtual void gather(const Walk& walk, std::int64_t step) = 0;

  /// Combines operand 0 with that same place, in any order. `replace` takes any dtype, `add` those
  /// in which kernels compute, and the rest the real ones among these.
  virtual void scatter(const Walk& walk, std::int64_t step, Combine how) = 0;

  virtual void multiply(const MatrixProduct& product) = 0;

  /// Replaces each row of a contiguous complex tensor by its unscaled forward transform. There is
  /// at least one row, of 2 to 2^28 elements.
  virtual void fourier_transform(const Tensor& rows) = 0;

  /// The positions of the true elements of a contiguous bool tensor, as a vector of int64.
  virtual Tensor true_positions(const Tensor& mask) = 0;

  /// The int64 indices that sort each row of a contiguous tensor, stably and with NaN greatest. It
  /// has elements, of a real dtype in which kernels compute, and its memory is used as scratch.
  virtual Tensor sort_rows(Tensor keys, bool descending) = 0;

 protected:
  ~Driver() = default;
};

/// Throws if the device has not been started.
Driver& driver(Device device);
void install_driver(Device device, Driver& driver);

}  // namespace assay::reference
