#include "assay/platform/secrets.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

TEST(Secrets, TheWholeValueOfASecretKeyIsMasked) {
  for (const std::string key : {"token", "HF_TOKEN", "apiKey", "api-key", "db.password", "auth",
                                "AWS_SECRET_ACCESS_KEY", "accesstoken"}) {
    EXPECT_EQ(mask_option(key + "=a=b&c, d"), key + "=***");
  }
}

TEST(Secrets, AreFoundWithinOtherValues) {
  EXPECT_EQ(mask_option("url=x://me:p@/s@place:1/a"), "url=x://***@place:1/a");
  EXPECT_EQ(mask_option("url=x://abc@place/a?b=1&sig=s&c=2"),
            "url=x://***@place/a?b=1&sig=***&c=2");
  EXPECT_EQ(mask_option("db=User=me;Password=p;Port=1"), "db=User=me;Password=***;Port=1");
  EXPECT_EQ(mask_option("header=Authorization: Bearer b"), "header=Authorization:***");
}

TEST(Secrets, OtherOptionsAreLeftAlone) {
  for (const char* option : {"threads=4", "tokenizer=bpe", "max_tokens=8", "device=cuda:1",
                             "monkey=1", "url=x://place/a@b", "url=x://auth:80/a", "token=", ""}) {
    EXPECT_EQ(mask_option(option), option);
    EXPECT_EQ(mask_option_distinctly(option), option);
  }
}

TEST(Secrets, DifferentOnesStayDifferentWhereOptionsAreCompared) {
  EXPECT_NE(mask_option_distinctly("token=one"), mask_option_distinctly("token=two"));
  EXPECT_THAT(mask_option_distinctly("token=one"), testing::MatchesRegex(R"(token=\*{3}\(.{4}\))"));
}

TEST(Secrets, EchoesAreMaskedUnlessTooShortToTell) {
  const std::vector<std::string> options = {"token=first", "key=first-one", "u=x://me:second@place",
                                            "pass=1"};
  EXPECT_EQ(mask_echoes("first first-one, second 1", options), "*** ***, *** 1");
}

}  // namespace
}  // namespace assay
