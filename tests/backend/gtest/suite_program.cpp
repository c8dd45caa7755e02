// suite_program [GOOGLETEST-FLAG]... COMMAND BACKEND EXPECTATIONS [KEY=VALUE]...
#include <assay/gtest.h>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  assay::gtest::Suite suite;
  suite.command = argv[1];
  suite.backend = argv[2];
  suite.expectations = argv[3];
  suite.options.assign(argv + 4, argv + argc);
  suite.level = "smoke";
  suite.arguments = {"--jobs=1"};
  assay::gtest::register_tests(suite);
  return RUN_ALL_TESTS();
}
