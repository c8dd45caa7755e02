#include "assay/reference/kernels/math.h"

#include <complex>

namespace assay::reference::math {
namespace {

std::complex<double> to_standard(Complex<double> z) { return {z.real, z.imag}; }
Complex<double> from_standard(std::complex<double> z) { return {z.real(), z.imag()}; }

}  // namespace

Complex<double> host_exp(Complex<double> z) { return from_standard(std::exp(to_standard(z))); }
Complex<double> host_log(Complex<double> z) { return from_standard(std::log(to_standard(z))); }

}  // namespace assay::reference::math
