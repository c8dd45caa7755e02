#include <assay/reference/reference.h>

// NOLINTNEXTLINE(bugprone-exception-escape): an exception fails the test, as it should.
int main() {
  using namespace assay::reference;
  const Tensor x = require_grad(from_values<float>({2, 2}, {1, 2, 3, 4}));
  backward(mean(pow(x, 4)));
  return to_vector<float>(grad_of(x)) == std::vector<float>{1, 8, 27, 64} ? 0 : 1;
}
