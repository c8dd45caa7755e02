// That the gate's two sides differ by the pull request's code, by all of it, and by nothing else.
#include "callgrind/repository.h"

namespace assay::callgrind {
namespace {

using testing::AllOf;
using testing::Not;
using testing::StartsWith;

using GateSides = Repository;

const std::string shared_build = R"(
  echo 'cc -O2 -shared -fPIC calls.c -o libcalls.so
        c++ "$CASES" -L. -lcalls -Wl,--enable-new-dtags,-rpath,\$ORIGIN -o cases' >build.sh
  printf 'cases\n*.so\n*.o\n' >.gitignore; commit_base
)";

TEST_F(GateSides, RefusesALibraryFromTheCheckoutAndCachesNothing) {
  EXPECT_THAT(
      in_repository(shared_build + "slower; sh build.sh; export LD_LIBRARY_PATH=$PWD" + gate_),
      Ends(2, "repo/libcalls.so was loaded from your checkout"));
  EXPECT_TRUE(!exists(path("cache/gate")) || is_empty(path("cache/gate")));
  EXPECT_THAT(in_repository(gate_), Ends(1, "inner"));
}

TEST_F(GateSides, RefusesAnInstalledCopyThatHidesTheTreesOwn) {
  const std::string installed = "export LD_LIBRARY_PATH=$TMPDIR/../lib\n";
  EXPECT_THAT(in_repository(shared_build + installed +
                            "slower; sh build.sh; mkdir ../lib; mv *.so ../lib" + gate_),
              Ends(2, "lib/libcalls.so was loaded from outside the tree in place of"));
  EXPECT_THAT(in_repository(installed + gate_ + "--outside libcalls.so"), Ends(0, "unchanged"));
}

TEST_F(GateSides, LetsABuildInstallWhatItMakes) {
  EXPECT_THAT(in_repository(shared_build + R"(mkdir ../lib; export LD_LIBRARY_PATH=$PWD/../lib
    echo 'cp libcalls.so "$LD_LIBRARY_PATH"' >>build.sh; commit_base; slower)" +
                            gate_),
              AllOf(Ends(1, "1 regressed"), Not(Ends(1, "does not repeat"))));
}

TEST_F(GateSides, RefusesABuildThatIgnoresTheTree) {
  const std::string gate =
      "\nexport CHECKOUT=$PWD; assay gate --base main --program cases --build ";
  const std::string compiles =
      gate + R"('cc -O2 -c "$CHECKOUT/calls.c"; c++ calls.o "$CASES" -o cases')";
  EXPECT_THAT(in_repository("printf 'cases\\n*.o\\n' >.gitignore; commit_base" + compiles),
              Ends(0, "unchanged"));
  EXPECT_THAT(in_repository("slower" + compiles), Ends(2, "repo/calls.c from your checkout"));
  EXPECT_THAT(in_repository("sh build.sh" + gate + R"('cp "$CHECKOUT/cases" .')"),
              Ends(2, "repo/cases from your checkout"));
  EXPECT_THAT(in_repository(gate + R"('c++ "$CHECKOUT/calls.o" "$CASES" -o cases')"),
              Ends(2, "repo/calls.o from your checkout"));
}

TEST_F(GateSides, RefusesAProductThatWasMadeElsewhere) {
  const std::string gate = "\nassay gate --base main --program cases --build ";
  ASSERT_THAT(in_repository("echo /out >.gitignore; commit_base; slower; sh build.sh\n"
                            "mkdir out; cp cases ..; mv cases calls.o out"),
              Ends(0, ""));
  EXPECT_THAT(in_repository(gate + R"('cp "$TMPDIR/../cases" .')"),
              Ends(2, "made cases without reading any source"));
  EXPECT_THAT(in_repository(gate + R"('cp "$TMPDIR/../repo/out/cases" .')"),
              Ends(2, "repo/out/cases from your checkout"));
}

TEST_F(GateSides, ABaseFromTheCacheDoesNotOutliveAChangeOutsideTheTree) {
  ASSERT_THAT(
      in_repository(R"(sed -i 's/"\.rept 100/".rept " STEPS "/; 1i #include "steps.h"' calls.c
    mkdir ../include; echo '#define STEPS "100"' >../include/steps.h
    sed -i 's|cc -O2|& -I"$TMPDIR/../include"|' build.sh; commit_base)" +
                    gate_),
      Ends(0, "unchanged"));
  EXPECT_THAT(in_repository("sed -i s/100/400/ ../include/steps.h" + gate_), Ends(0, "unchanged"));
  EXPECT_THAT(
      in_repository("sed -i s/400/100/ ../include/steps.h; sed -i s/197/297/ calls.c" + gate_),
      Ends(1, "+100"));
}

TEST_F(GateSides, AVariableThatHidesARegressionExactlyDoesNotFindTheCachedBase) {
  ASSERT_THAT(in_repository(R"(sed -i 's/rept 100/rept 1 * " STEPS "/' calls.c
    sed -i 's|cc -O2|& -DSTEPS=\\"$STEPS\\"|' build.sh; commit_base; export STEPS=100)" +
                            gate_),
              Ends(0, "unchanged"));
  EXPECT_THAT(in_repository("sed -i 's/rept 1 /rept 2 /' calls.c; export STEPS=50" + gate_),
              Ends(1, "+50"));
}

TEST_F(GateSides, ALoosenedRuleNeedsAReasonAndHeadsTheReportEitherWay) {
  const std::string gate = gate_ + "--settings rules --markdown ../report.md";
  EXPECT_THAT(in_repository("echo 'budget call 310' >rules; commit_base\n"
                            "slower; echo 'threshold * 1000%' >rules" +
                            gate),
              AllOf(Ends(1, "budget call 310"), Ends(1, "none is given")));
  EXPECT_THAT(text_of("report.md"),
              StartsWith("### Failed: 2 rules loosened; 1 within threshold\n\n#### Rules that"));
  EXPECT_THAT(in_repository("echo 'threshold * 1000% because it is being rewritten' >rules" + gate),
              Ends(0, "it is being rewritten"));
  EXPECT_THAT(text_of("report.md"),
              StartsWith("### Passed: 2 rules loosened; 1 within threshold\n\n#### Rules that"));
}

TEST_F(GateSides, ALinkDoesNotHideTheBasesRulesAndBrokenOnesCanBeMended) {
  EXPECT_THAT(in_repository("echo 'budget call 310' >rules; commit_base\n"
                            "echo 'format 1' >../none; ln -sf ../none rules" +
                            gate_ + "--settings rules"),
              Ends(1, "1 rule loosened"));
  EXPECT_THAT(in_repository("rm rules; echo budgte >rules; commit_base; echo 'format 1' >rules" +
                            gate_ + "--settings rules"),
              Ends(0, "The base's settings cannot be read"));
}

/// Replaces the compiled case by a source file in the repository, whose case makes 10 calls.
const std::string own_cases = R"(
  sed 's/outer(); }/for (int i = 0; i < 10; ++i) &/' "$SOURCE/tests/callgrind/gate_cases.cpp" >cases.cpp
  sed -i 's|"$CASES"|cases.cpp -I"$BUILD/share/assay/include"|' build.sh
)";

TEST_F(GateSides, SaysThatTheCasesChangedAndCanCountTheHeadsOnBothSides) {
  EXPECT_THAT(in_repository(own_cases +
                            "commit_base; sed -i 's/i < 10/i < 1/' cases.cpp\n"
                            "sed -i 's/rept 100/rept 2800/' calls.c" +
                            gate_),
              Ends(0, "The cases changed, in cases.cpp."));
  EXPECT_THAT(in_repository(gate_ + "--head-cases"),
              AllOf(Ends(1, "+2,700"), Ends(1, "with the head's")));
}

TEST_F(GateSides, NoticesAChangeInAnyFileThatIsNamedAsOneOfTheCases) {
  EXPECT_THAT(in_repository("echo 9 >sizes.txt; commit_base; echo 1 >sizes.txt" + gate_ +
                            "--case-file '*.txt'"),
              Ends(0, "The cases changed, in sizes.txt."));
  EXPECT_THAT(in_repository(gate_ + "--head-cases"), Ends(2, "--head-cases finds no file"));
}

TEST_F(GateSides, TheFirstPullRequestPassesWithEveryCaseNew) {
  ASSERT_THAT(in_repository("mv build.sh ..; commit_base; cp ../build.sh ." + own_cases),
              Ends(0, ""));
  EXPECT_THAT(in_repository(gate_),
              AllOf(Ends(0, "Passed: 1 new"), Ends(0, "The base has none of these cases")));
  EXPECT_THAT(in_repository("echo 'budget call 10' >rules" + gate_ + "--settings rules"),
              Ends(1, "over the budget"));
}

TEST_F(GateSides, ANewNameForTheProgramDoesNotMakeItsCasesNew) {
  EXPECT_THAT(in_repository(own_cases +
                            "sed -i 's/-o cases/-o old/' build.sh; commit_base\n"
                            "sed -i 's/-o old/-o cases/' build.sh; slower" +
                            gate_),
              AllOf(Ends(2, "in the base"), Ends(2, "did not make cases")));
}

TEST_F(GateSides, ABaseThatHasCasesButDoesNotBuildIsNoFirstPullRequest) {
  EXPECT_THAT(
      in_repository(own_cases + "echo oops >>calls.c; commit_base; sed -i /oops/d calls.c" + gate_),
      AllOf(Ends(2, "in the base"), Ends(2, "the build failed")));
}

}  // namespace
}  // namespace assay::callgrind
