#include "assay/platform/files.h"

#include <gmock/gmock.h>

#include "assay/platform/error.h"

namespace assay {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Files, LinesKeepTheirNumbersWhateverTheLineEnding) {
  EXPECT_THAT(significant_lines("\xEF\xBB\xBF one \r\n\r\n# no\r\ttwo\nthree"),
              ElementsAre(FieldsAre(1, "one"), FieldsAre(4, "two"), FieldsAre(5, "three")));
}

TEST(Files, ANoBreakSpaceIsABlank) {
  EXPECT_THAT(significant_lines("a\u00A0key\u00A0"), ElementsAre(FieldsAre(1, "a key")));
}

TEST(Files, Utf16IsDecoded) {
  EXPECT_THAT(significant_lines("\xFF\xFEx\0\xE9\0\xAC\x20\x3D\xD8\x00\xDE"s),
              ElementsAre(FieldsAre(1, "xé€😀")));
  EXPECT_THAT(significant_lines("\xFE\xFF\0x"s), ElementsAre(FieldsAre(1, "x")));
}

TEST(Files, DamagedUtf16IsRefused) {
  for (const std::string& end : {"\x00\xD8\n\0x\0"s, "\x00\xDC"s, "\x00\xD8"s, "x"s}) {
    EXPECT_THAT([&] { lines_of("\xFF\xFE\n\0"s + end, "k.txt"); },
                ThrowsMessage<UserError>(HasSubstr("k.txt is damaged UTF-16: line 2")));
  }
}

TEST(Files, ReplacingAFileKeepsItsPermissions) {
  namespace fs = std::filesystem;
  const TemporaryDirectory folder;
  write_file(folder.path() / "file", "old");
  fs::permissions(folder.path() / "file", fs::perms::owner_all);
  write_file(folder.path() / "file", "new");
  EXPECT_EQ(fs::status(folder.path() / "file").permissions(), fs::perms::owner_all);
}

TEST(Files, WritingThroughADanglingLinkMakesItsTarget) {
  const TemporaryDirectory folder;
  std::filesystem::create_symlink("real", folder.path() / "link");
  write_file(folder.path() / "link", "new");
  EXPECT_EQ(read_file(folder.path() / "real", 10), "new");
}

TEST(Files, WritingThroughALinkReplacesItsTarget) {
  const TemporaryDirectory folder;
  write_file(folder.path() / "real", "old");
  std::filesystem::create_symlink("real", folder.path() / "link");
  write_file(folder.path() / "link", "new");
  EXPECT_EQ(read_file(folder.path() / "real", 10), "new");
}

TEST(Files, ErrorsNameTheCause) {
  const TemporaryDirectory folder;
  write_file(folder.path() / "long", "12345");
  EXPECT_THAT([&] { read_file(folder.path() / "long", 4); },
              ThrowsMessage<UserError>(HasSubstr("limit of 4 bytes")));
  EXPECT_THAT([&] { read_file(folder.path(), 4); },
              ThrowsMessage<UserError>(HasSubstr("Is a directory")));
  EXPECT_THAT([&] { check_writable(folder.path() / "missing/file"); },
              ThrowsMessage<UserError>(HasSubstr("No such file")));
  EXPECT_THAT([&] { check_writable(folder.path() / "long/file"); },
              ThrowsMessage<UserError>(HasSubstr("Not a directory")));
  EXPECT_NO_THROW(check_writable("report-in-this-folder.json"));
}

}  // namespace
}  // namespace assay
