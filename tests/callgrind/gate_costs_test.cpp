// Ways to make a call slower without adding to its instructions, and rises that mean nothing.
#include "callgrind/repository.h"

namespace assay::callgrind {
namespace {

using testing::AllOf;
using testing::Not;

using GateCosts = Repository;

const std::string plain = "void outer(void) { WORK(1000); }";

TEST_F(GateCosts, ALoopInPlaceOfMemcpyIsARegressionAndNotTheReverse) {
  const std::string buffers = "char from[65536], to[65536]; volatile size_t size = 65536;\n";
  const std::string library =
      buffers + "void outer(void) { memcpy(to, from, size); memset(from, 1, size); }";
  const std::string loop = buffers + R"(void outer(void) {
    for (size_t i = 0; i < 8192; ++i) { ((long*)to)[i] = ((long*)from)[i]; ((long*)from)[i] = 1; KEEP(i); } })";
  EXPECT_THAT(gate_on(library, loop), Ends(1, "Failed: 1 regressed"));
  EXPECT_THAT(gate_on(loop, library), Ends(0, "Passed: 1 improved"));
}

TEST_F(GateCosts, RefusesWorkInAChildProcess) {
  for (const std::string work :
       {"if (fork() == 0) { WORK(100000); _exit(0); } wait(0);", "KEEP(system(\"true\"));"}) {
    EXPECT_THAT(gate_on(plain, "void outer(void) {" + work + "}"), Ends(2, "it starts a process"));
  }
}

TEST_F(GateCosts, AHelperProcessThatIsFedThroughMemoryIsARegression) {
  EXPECT_THAT(gate_on(plain, R"(
    volatile int* jobs;
    __attribute__((constructor)) void start(void) {
      jobs = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
      if (fork() == 0) for (;; usleep(10000)) for (; *jobs > 0; --*jobs) WORK(100000);
    }
    void outer(void) { ++*jobs; WORK(5); })"),
              AllOf(Ends(1, "workers"), Ends(1, "0 to 1")));
}

std::string queued(int work) {
  return "void* serve(void* jobs) { for (;;) { sem_wait(jobs); WORK(" + std::to_string(work) +
         R"(); } }
    void outer(void) {
      static sem_t jobs;
      static pthread_t thread;
      if (!thread) { sem_init(&jobs, 0, 0); pthread_create(&thread, 0, serve, &jobs); }
      sem_post(&jobs);
    })";
}

TEST_F(GateCosts, CountsWhatIsQueuedForAThread) {
  EXPECT_THAT(gate_on(plain, queued(100000)), AllOf(Ends(1, "serve"), Ends(1, "+300,0")));
  EXPECT_THAT(gate_on(queued(10000), queued(20000)), AllOf(Ends(1, "serve"), Ends(1, "+30,0")));
}

TEST_F(GateCosts, ANewSystemCallIsARegressionAndIsNamed) {
  const std::string long_work = "void outer(void) { WORK(100000); ";
  EXPECT_THAT(gate_on(long_work + "}", long_work + "usleep(100); fsync(1); }"),
              AllOf(Ends(1, "0 to 2"), Ends(1, "call: system calls"), Ends(1, "nanosleep"),
                    Ends(1, "fsync")));
  EXPECT_THAT(
      gate_on(long_work + "void* p = malloc(4096); KEEP(p); free(p); }",
              long_work + "munmap(mmap(0, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096); }"),
      AllOf(Ends(1, "1 to 0"), Ends(1, "0 to 2"), Ends(1, "munmap")));
  EXPECT_THAT(gate_on(long_work + "}",
                      long_work + "struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); }"),
              Ends(0, "within threshold"));
}

TEST_F(GateCosts, ALargerAllocationIsARegressionUntilItIsAccepted) {
  const auto allocating = [](const std::string& bytes) {
    return "void outer(void) { WORK(100000); void* p = malloc(" + bytes + "); KEEP(p); free(p); }";
  };
  EXPECT_THAT(gate_on(allocating("4096"), allocating("16 << 20")), Ends(1, "4,096 to 16,777,216"));
  write_file(path("settings"), "accept call 400000 bytes 16777216 because it reads a whole file\n");
  EXPECT_THAT(in_repository(gate_ + "--settings ../settings"), Ends(0, "accepted: it reads"));
}

TEST_F(GateCosts, ShowsWhatTheFirstCallCosts) {
  const Captured run = gate_on(
      plain, "void outer(void) { static int done; if (!done++) WORK(100000); WORK(1000); }");
  EXPECT_THAT(run, Ends(0, "first call"));
  EXPECT_THAT(run.output, testing::ContainsRegex("3,00. to [34]03,0"));
}

/// Each start of the program takes the next of these numbers for its work.
std::string varying(const std::string& numbers, const std::string& side) {
  return R"(#include <fcntl.h>
    #include <stdio.h>
    int work;
    __attribute__((constructor)) void choose(void) {
      const int numbers[] = {)" +
         numbers + R"(};
      char path[4096];
      sprintf(path, "%s/../)" +
         side + R"(", getenv("TMPDIR"));
      const int starts = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
      work = numbers[lseek(starts, 0, SEEK_END) % (sizeof numbers / sizeof(int))];
      KEEP(write(starts, "", 1));
    }
    void outer(void) { WORK(work); })";
}

TEST_F(GateCosts, PassesACaseThatVariesAlikeOnBothSidesAndSaysSo) {
  EXPECT_THAT(gate_on(varying("1000, 1200", "base"), varying("1200, 1000", "head")),
              AllOf(Ends(0, "Passed: 1 unsteady"), Ends(0, "does not repeat: from 3,0")));
}

TEST_F(GateCosts, FailsACaseThatVariesButIsAlwaysDearer) {
  EXPECT_THAT(gate_on(varying("1000, 1200", "base"), varying("1400, 1300", "head")),
              AllOf(Ends(1, "1 regressed"), Ends(1, "does not repeat")));
}

TEST_F(GateCosts, FailsACaseThatOnlyNowVaries) {
  EXPECT_THAT(gate_on(varying("1000", "base"), varying("9000, 1000", "head")),
              AllOf(Ends(1, "1 regressed"), Ends(1, "always 3,0")));
}

TEST_F(GateCosts, SaysWhenAChangeIsOnlyInlining) {
  const auto with = [](const std::string& attribute, const std::string& steps) {
    return "static inline __attribute__((" + attribute + ")) void step(void) { WORK(" + steps +
           "); }\nvoid outer(void) { for (int j = 0; j < 100; ++j) step(); }";
  };
  EXPECT_THAT(gate_on(with("always_inline", "10"), with("noinline", "10")),
              Ends(1, "inlining alone: only the head calls step"));
  EXPECT_THAT(gate_on(with("always_inline", "10"), with("noinline", "20")),
              AllOf(Ends(1, "regressed"), Not(Ends(1, "inlining"))));
}

TEST_F(GateCosts, SaysWhenAChangeIsOnlyAlignment) {
  const auto at = [](const std::string& offset, const std::string& length) {
    return "__attribute__((aligned(4096))) char text[16384]; char* volatile start = text + " +
           offset + ";\nvoid outer(void) { start[0] = 1; memset(start, 1, " + length +
           "); KEEP(strlen(start)); }";
  };
  EXPECT_THAT(gate_on(at("0", "8"), at("4092", "8")), Ends(1, "alignment alone"));
  EXPECT_THAT(gate_on(at("0", "1000"), at("0", "9000")),
              AllOf(Ends(1, "regressed"), Not(Ends(1, "alignment"))));
}

}  // namespace
}  // namespace assay::callgrind
