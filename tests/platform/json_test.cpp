#include "assay/platform/json.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "assay/platform/error.h"
#include "assay/platform/names.h"
#include "assay/platform/process.h"

namespace assay {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

std::string refusal_of(std::string_view text, const std::function<void(const JsonField&)>& read) {
  try {
    read_json(text, "f", "c", read);
  } catch (const UserError& error) {
    return error.what();
  }
  return "";
}

TEST(Json, EachKindOfValueIsRead) {
  const auto read = [](const JsonField& root) {
    EXPECT_EQ(root["a"].items().at(1)["b"].text(), "é\n");
    EXPECT_EQ(root["a"].items().at(2).amount(), 0.25);
    EXPECT_EQ(root["a"].items().at(3).count(), 1000);
    EXPECT_TRUE(root["b"].flag());
    EXPECT_EQ(root.members().back().first, "");
    EXPECT_EQ(root[""].shown(), "null");
    EXPECT_FALSE(root.has("c") || root["a"].has("b"));
  };
  EXPECT_EQ(refusal_of(R"({"a": [[], {"b": "\u00e9\n", "c": {}}, 0.25, 1e3], "b": true, "": null})",
                       read),
            "");
}

TEST(Json, AnErrorNamesThePathToTheValue) {
  for (const std::string value : {"-1", "\"1\"", "true", "[1]", "1e300"}) {
    EXPECT_THAT(refusal_of(R"({"a": [1], "b": [[2, 3], {"x": 0, "n": )" + value + "}]}",
                           [](const JsonField& root) { root["b"].items()[1]["n"].count(); }),
                EndsWith(": b[1].n should be a number from 0 to 2^53"));
  }
}

TEST(Json, DamagedTextIsRefused) {
  const auto ignore = [](const JsonField&) {};
  EXPECT_THAT(refusal_of("", ignore), EndsWith("it is empty"));
  EXPECT_THAT(refusal_of("{} x", ignore), HasSubstr("line 1, column 4"));
  EXPECT_THAT(refusal_of(std::string(99, '['), ignore), EndsWith("nested too deeply"));
}

TEST(Json, MemoryIsInProportionToTheFile) {
#if defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "the sanitizer's shadow memory is several times the program's";
#endif
  const std::string text = "[" + replace_all(std::string(1 << 20, '.'), ".", "{},") + "0]";
  const double before = resident_bytes(::getpid());
  read_json(text, "f", "c", [&](const JsonField&) {
    EXPECT_LT(resident_bytes(::getpid()) - before, 10.0 * text.size());
  });
}

}  // namespace
}  // namespace assay
