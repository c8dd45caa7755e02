// Faults that take the process with them.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "faults/effects.h"
#include "faults/witness.h"

namespace assay::faults {

namespace {

/// A fault in `neg` that strikes few cases, since each one costs a process.
Fault fatal(const char* name, void (*strike)()) {
  return {name, "neg",
          [](const Call& c) { return c.all_are(Dtype::int16) && c.self().rank() == 0; },
          [=](const Call& c) {
            strike();
            return c.run();
          },
          [] { return see("neg", {ramp({}, Dtype::int16)}); }};
}

}  // namespace

const Faults& fatal_faults() {
  static const Faults all = {
      fatal("segfault", [] { std::raise(SIGSEGV); }),
      fatal("abort", [] { std::abort(); }),
      fatal("arithmetic_trap", [] { std::raise(SIGFPE); }),
      fatal("exit_with_success", [] { std::exit(0); }),
      fatal("noise_then_exit",
            [] {
              std::fputs("{\"passed\": 1}\n\xff\xfe", stdout);
              std::exit(1);
            }),
      fatal("hang",
            [] {
              while (true) {
                pause();
              }
            }),
  };
  return all;
}

}  // namespace assay::faults
