// Cases whose costs are known, and cases that go wrong in each way, for `assay count --program`.
#include <assay/case.h>

#include <memory>
#include <semaphore>
#include <stdexcept>
#include <thread>

namespace {

/// Costs `count` instructions and a return.
template <int count>
[[gnu::noinline]] void spend() {
  asm volatile(".rept %c0\nnop\n.endr" : : "i"(count));
}

/// A thread that does a job whenever it is asked to.
class Worker {
 public:
  Worker() {
    std::thread([this] {
      for (;;) {
        asked_.acquire();
        for (int i = 0; i < 1000; ++i) {
          spend<1000>();
        }
        done_.release();
      }
    }).detach();
  }

  void work() {
    asked_.release();
    done_.acquire();
  }

 private:
  std::counting_semaphore<> asked_{0};
  std::counting_semaphore<> done_{0};
};

Worker& worker() {
  static Worker& only = *new Worker;
  return only;
}

ASSAY_CASE("good/100") {
  spend<999>();
  meter.measure([] { spend<100>(); });
}

ASSAY_CASE("good/300") {
  meter.measure([] { spend<300>(); }, 3);
}

ASSAY_CASE("good/allocating") {
  meter.measure(
      [] { return std::pair(std::make_unique<int>(), std::string(assay::opaque(99), 'x')); });
}

ASSAY_CASE("good/sometimes allocating") {
  meter.measure([calls = 0]() mutable { return std::vector<int>(++calls % 4 == 0 ? 10 : 0); });
}

ASSAY_CASE("good/environment") {
  meter.measure([] { return std::getenv("ABSENT"); });
}

/// The same body after set-ups that leave different holes in the heap.
void measure_after_holes(assay::Meter& meter, int holes) {
  std::vector<std::string> strings(2 * holes);
  for (int i = 0; i < 2 * holes; ++i) {
    strings[i].assign(50 + 37 * i, 'x');
  }
  for (int i = 0; i < holes; ++i) {
    std::string().swap(strings[2 * i]);
  }
  meter.measure([] {
    void* const aligned = assay::opaque(std::aligned_alloc(64, 64));
    std::free(assay::opaque(std::malloc(2000)));
    std::free(aligned);
  });
}

ASSAY_CASE("holes/none") { measure_after_holes(meter, 0); }
ASSAY_CASE("holes/many") { measure_after_holes(meter, 100); }

ASSAY_CASE("growing") {
  meter.measure([calls = 0]() mutable {
    for (int i = ++calls; i > 0; --i) {
      spend<100>();
    }
  });
}

ASSAY_CASE("threaded/1") {
  meter.measure([] { worker().work(); }, 1);
}
ASSAY_CASE("threaded/2") {
  meter.measure([] { worker().work(); }, 1);
}

ASSAY_CASE("bad/folded") {
  meter.measure([] { return 6 * 7; });
}
ASSAY_CASE("bad/crash") {
  meter.measure([] { *assay::opaque<int*>(nullptr) = 1; });
}
ASSAY_CASE("bad/throw") { throw std::runtime_error("no such file"); }
ASSAY_CASE("bad/exit") {
  meter.measure([] { ::_exit(0); });
}
ASSAY_CASE("bad/unmeasured") {}
ASSAY_CASE("bad/twice") {
  meter.measure([] { spend<100>(); });
  meter.measure([] { spend<100>(); });
}
ASSAY_CASE("hang") {
  meter.measure([] { ::pause(); });
}

#ifdef __x86_64__
ASSAY_CASE("avx512") {
  meter.measure([] { asm volatile("vpxord %zmm0, %zmm0, %zmm0"); });
}
#endif

}  // namespace

int main(int argc, char** argv) {
  if (std::getenv("SAMPLE_THREAD_FIRST") != nullptr) {
    worker();
  }
  if (std::getenv("SAMPLE_DUPLICATE") != nullptr) {
    assay::cases().push_back(assay::cases().front());
  }
  return assay::run_cases(argc, argv);
}
