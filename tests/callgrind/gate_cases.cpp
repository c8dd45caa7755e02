// The one case of the scratch repository in which `assay gate` is tested, compiled ahead of time.
#include <assay/case.h>

extern "C" void outer();

ASSAY_CASE("call") {
  meter.measure([] { outer(); });
}

int main(int argc, char** argv) { return assay::run_cases(argc, argv); }
