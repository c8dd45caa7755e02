#include <assay/case.h>

ASSAY_CASE("format") {
  meter.measure([] { return std::to_string(assay::opaque(12345)); });
}

int main(int argc, char** argv) { return assay::run_cases(argc, argv); }
