
#include "assay/opinfo/call/shape.h"

#include <gmock/gmock.h>

#include <vector>

#include "assay/opinfo/call/random.h"

namespace assay::opinfo {
namespace {

TEST(Shape, BehavesAsAVectorDoesOnEitherSideOfItsInlineCapacity) {
  Random random(1);
  Shape shape;
  std::vector<std::int64_t> model;
  for (int round = 0; round < 20000; ++round) {
    const std::int64_t value = random.below(100);
    const std::int64_t place = random.below(model.size() + 1);
    const std::int64_t count = random.below(model.size() - place + 1);
    switch (random.below(7)) {
      case 0:
        shape.push_back(value);
        model.push_back(value);
        break;
      case 1:
        shape.insert(shape.begin() + place, value % 4, value);
        model.insert(model.begin() + place, value % 4, value);
        break;
      case 2:
        shape.insert(shape.begin() + place, {value, 1, 2});
        model.insert(model.begin() + place, {value, 1, 2});
        break;
      case 3:
        shape.erase(shape.begin() + place, shape.begin() + place + count);
        model.erase(model.begin() + place, model.begin() + place + count);
        break;
      case 4:
        shape.resize(value % 15, value);
        model.resize(value % 15, value);
        break;
      case 5: {
        Shape other(value % 15, 7);
        other = shape;
        shape = std::move(other);
        break;
      }
      default:
        shape = Shape(shape.begin(), shape.end());
    }
    ASSERT_THAT(shape, testing::ElementsAreArray(model)) << round;
  }
}

}  // namespace

}  // namespace assay::opinfo
