#include "assay/reference/cpu/rows.h"

// From omp.h, which clang-tidy cannot find without a second OpenMP runtime installed.
extern "C" int omp_get_max_threads() noexcept;
extern "C" int omp_in_parallel() noexcept;

namespace assay::reference::cpu {

void run_in_threads(std::int64_t count, std::int64_t least,
                    void (*call)(const void*, std::int64_t, std::int64_t), const void* body) {
  const int threads = omp_in_parallel() != 0 ? 1 : omp_get_max_threads();
  const int parts = static_cast<int>(std::min<std::int64_t>(threads, count / least));
  if (parts <= 1) {
    call(body, 0, count);
    return;
  }
  const std::int64_t share = (count + parts - 1) / parts;
#pragma omp parallel for num_threads(parts)
  for (int part = 0; part < parts; ++part) {
    call(body, std::min(count, part * share), std::min(count, (part + 1) * share));
  }
}

}  // namespace assay::reference::cpu
