#include "assay/api/schema.h"
#include "callgrind/workspace.h"

namespace assay::callgrind {
namespace {

using CountCatalogue = Workspace;

TEST_F(CountCatalogue, EveryOverloadOfTheReferenceCanBeCounted) {
  const Counts counts = counted("assay count --backend cpu");
  std::size_t large = 0;
  for (const Schema& schema : schemas()) {
    EXPECT_NE(counts.find("op/" + schema.name), nullptr) << schema.name;
    large += counts.find("op/" + schema.name + "/large") != nullptr ? 1 : 0;
  }
  // The likes of scalar_tensor have no size to grow.
  EXPECT_GT(large, 0.99 * schemas().size());
}

}  // namespace
}  // namespace assay::callgrind
