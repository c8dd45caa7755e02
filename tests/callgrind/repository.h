// A scratch repository for `assay gate` and `assay history`.
#pragma once

#include "callgrind/workspace.h"

namespace assay {

/// Its `main` has a call of 300 instructions, and a branch is checked out. The one case is compiled
/// ahead of time.
class Repository : public Workspace {
 protected:
  void SetUp() override {
    Workspace::SetUp();
    ASSERT_THAT(shell(R"(git init -q -b main repo; cd repo
      cat >calls.c <<'END'
__attribute__((noinline)) void inner(void) { __asm__ volatile(".rept 100\nnop\n.endr"); }
void outer(void) { inner(); __asm__ volatile(".rept 197\nnop\n.endr"); }
END
      echo 'echo >>"$TMPDIR/../builds"; cc -O2 -c calls.c; c++ calls.o "$CASES" -o cases' >build.sh
      git add .; git commit -qm base; git checkout -qb branch)"),
                Ends(0, ""));
  }

  /// `commit_base` makes what is in the working tree the base, and `slower` adds 20 instructions.
  Captured in_repository(const std::string& script) const {
    return shell("export CASES=" GATE_CASES_OBJECT R"(; cd repo
      commit_base() { git add -A; git commit -qm "${1:-base}"; git branch -f main; }
      slower() { sed -i 's/rept 100/rept 120/' "${1:-calls.c}"; }
)" + script);
  }

  /// Gates a change of calls.c from the first text to the second.
  Captured gate_on(const std::string& base, const std::string& head,
                   const std::string& options = "") const {
    const std::string includes =
        "#include <pthread.h>\n#include <semaphore.h>\n#include <stdlib.h>\n#include <string.h>\n"
        "#include <sys/mman.h>\n#include <sys/wait.h>\n#include <time.h>\n#include <unistd.h>\n"
        "#define KEEP(x) __asm__ volatile(\"\" : : \"r\"(x) : \"memory\")\n"
        "#define WORK(n) for (int i = 0; i < (n); ++i) KEEP(i)\n";
    write_file(path("repo/calls.c"), includes + base);
    in_repository("commit_base");
    write_file(path("repo/calls.c"), includes + head);
    return in_repository(gate_ + options);
  }

  std::size_t builds() const { return read_file(path("builds"), 100).size(); }
  std::string text_of(const std::string& name) const { return read_file(path(name), 1 << 24); }

  /// Everything in the repository, with its history and index.
  std::string state() const {
    return in_repository("find . -type f | sort | xargs cksum; git worktree list").output;
  }

  const std::string gate_ = "\nassay gate --base main --build 'sh -e build.sh' --program cases ";
};

}  // namespace assay
