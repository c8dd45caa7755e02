#include "assay/conformance/judge/preflight.h"

#include <algorithm>

#include "assay/opinfo/call/random.h"

namespace assay::conformance {
namespace {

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

std::string preflight(Backend& backend) {
  try {
    return backend.info().has_elements() ? try_copies(backend) : "";
  } catch (const BackendError& error) {
    return std::string("copying a buffer in and out failed: ") + error.what();
  }
}

}  // namespace assay::conformance
