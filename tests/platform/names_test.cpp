#include "assay/platform/names.h"

#include <gmock/gmock.h>

#include <random>

#include "assay/platform/process.h"
#include "assay/platform/terminal.h"

namespace assay {
namespace {

TEST(Names, TheNearestNameIsSuggested) {
  const std::vector<std::string> known = {"float16", "float32", "int32"};
  EXPECT_EQ(unknown_name("dtype", "flaot32", known),
            "unknown dtype 'flaot32'; did you mean 'float32'?");
}

TEST(Names, ANameThatHoldsTheGivenWordsBeatsOneThatIsSpeltAlike) {
  EXPECT_THAT(unknown_name("case", "max_pool", {{"avg_pool", "max_pool_with_indices"}}),
              testing::EndsWith("'max_pool_with_indices'?"));
}

TEST(Names, TheChoicesAreListedWhenNoneIsNear) {
  EXPECT_EQ(unknown_name("level", "full", {{"smoke", "deep"}}),
            "unknown level 'full'; the choices are smoke, deep");
}

TEST(Names, SplitKeepsEmptyPieces) {
  EXPECT_THAT(split("a,,b,", ','), testing::ElementsAre("a", "", "b", ""));
  EXPECT_THAT(split("", ','), testing::IsEmpty());
}

TEST(Names, AShellReadsAnyQuotedTextBackUnchanged) {
  std::mt19937 random(1);
  constexpr std::string_view alphabet = "a '\"\\$`*?[~;\n-";
  for (int round = 0; round < 30; ++round) {
    std::string text(random() % 8, ' ');
    std::ranges::generate(text, [&] { return alphabet[random() % alphabet.size()]; });
    EXPECT_EQ(capture({{"sh", "-c", "printf %s " + shell_quote(text)}}).output, text);
  }
}

TEST(Terminal, ControlCharactersBecomeText) {
  EXPECT_EQ(printable("a\x1b[2J\r\n\xC2\x9B é"), "a\\x1b[2J\\x0d\n\\x9b é");
  EXPECT_EQ(printable("\xFF \xC0\x80 \xED\xA0\x80 \xE2\x82"),
            "\\xff \\xc0\\x80 \\xed\\xa0\\x80 \\xe2\\x82");
  EXPECT_EQ(printable("\xEF\xBF\xBF \xF0\x9F\x99\x82"), "\\uffff \xF0\x9F\x99\x82");
}

}  // namespace
}  // namespace assay
