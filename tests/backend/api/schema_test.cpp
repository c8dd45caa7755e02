#include "assay/api/schema.h"

#include <gmock/gmock.h>

#include <random>

#include "assay/api/schema_parser.h"

namespace assay {
namespace {

TEST(Schema, FormsFollowFromTheSignature) {
  EXPECT_EQ(find_schema("add.Tensor")->form, Form::functional);
  EXPECT_EQ(find_schema("add.out")->form, Form::out);
  EXPECT_EQ(find_schema("_foreach_add_.List")->form, Form::inplace);
  EXPECT_EQ(find_schema("narrow")->form, Form::view);
  EXPECT_EQ(find_schema("add_.Tensor")->family, "add");
  EXPECT_EQ(find_schema("add.nothing"), nullptr);
}

TEST(Schema, TypesAndDefaultsAreRead) {
  const Schema schema = parse_schema(
      "f.x(Tensor(a -> *) self, Tensor?[] at, int[2] pad=1, int[1]? dim=None, *, float eps=1e-05, "
      "str mode=\"none\") -> (Tensor values, Tensor(a)[] parts)");
  ASSERT_EQ(schema.parameters.size(), 6);
  EXPECT_TRUE(schema.parameters[1].type.optional_items);
  EXPECT_FALSE(schema.parameters[1].type.optional);
  EXPECT_EQ(schema.parameters[2].default_value, Literal(std::vector<std::int64_t>{1, 1}));
  EXPECT_TRUE(schema.parameters[3].type.optional);
  EXPECT_FALSE(schema.parameters[3].keyword_only);
  EXPECT_EQ(schema.parameters[4].default_value, Literal(1e-5));
  EXPECT_TRUE(schema.parameters[5].keyword_only);
  EXPECT_EQ(schema.parameters[5].default_value, Literal("none"));
  EXPECT_EQ(schema.results.at(1).name, "parts");
}

TEST(Schema, EveryCutBeforeTheResultsIsRefused) {
  std::mt19937 random(1);
  for (const Schema& schema : schemas()) {
    const std::string text = schema.text.substr(6);
    const std::size_t cut = random() % (text.rfind(" -> ") + 4);
    EXPECT_THROW(parse_schema(text.substr(0, cut)), std::invalid_argument) << text << cut;
  }
}

}  // namespace
}  // namespace assay
