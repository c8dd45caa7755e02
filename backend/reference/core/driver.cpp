#include "assay/reference/core/driver.h"

#include <atomic>

#include "assay/reference/core/error.h"
#include "assay/reference/cpu/driver.h"

namespace assay::reference {
namespace {

constinit cpu::CpuDriver cpu_driver;
constinit std::atomic<Driver*> drivers[] = {&cpu_driver, nullptr};

}  // namespace

Driver& driver(Device device) {
  Driver* installed = drivers[static_cast<std::size_t>(device)].load(std::memory_order_acquire);
  if (installed == nullptr) [[unlikely]] {
    refuse("device {0} has not been started; call {0}::start() first", name(device));
  }
  return *installed;
}

void install_driver(Device device, Driver& driver) {
  drivers[static_cast<std::size_t>(device)].store(&driver, std::memory_order_release);
}

}  // namespace assay::reference
