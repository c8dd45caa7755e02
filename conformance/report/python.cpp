#include "assay/conformance/report/python.h"
namespace assay::conformance {
std::string python_script(const Case&, const BackendSpec&) { return ""; }
}  // namespace assay::conformance
