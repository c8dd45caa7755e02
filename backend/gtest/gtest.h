// Registers Assay's suite for a backend as GoogleTest tests, one for each overload and check.
// Each runs the `assay` command, so there is nothing to link but GoogleTest. C++17.
//
//   int main(int argc, char** argv) {
//     testing::InitGoogleTest(&argc, argv);
//     assay::gtest::Suite suite;
//     suite.backend = "./plugin.so";
//     assay::gtest::register_tests(suite);  // Assay.add.Tensor/values, Assay.relu/zero_sign, ...
//     return RUN_ALL_TESTS();
//   }
//
// The CMake function assay_add_tests writes this program.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <iomanip>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace assay::gtest {

struct Suite {
  std::string name = "Assay";        ///< Of the test suite.
  std::string command = "assay";     ///< A path, or a name to look up in PATH.
  std::string backend;               ///< As for --backend.
  std::vector<std::string> options;  ///< KEY=VALUE, for the backend.
  std::string level = "standard";
  std::string expectations;            ///< The path of a file, or empty.
  std::vector<std::string> arguments;  ///< More for `assay run`, such as --seed=7.
};

namespace detail {

struct Ending {
  int status = -1;
  std::string output;

  /// Status 2 is also that of bad usage, a bad file and a backend that does not start.
  bool ran_no_case() const {
    return status == 2 && output.find("assay: no case ran") != std::string::npos;
  }
};

inline Ending run_assay(const Suite& suite, std::vector<std::string> words,
                        const std::string& redirections) {
  words.insert(words.begin(), suite.command);
  words.insert(words.end(), {"--backend", suite.backend});
  if (!suite.expectations.empty()) {
    words.insert(words.end(), {"--expect", suite.expectations});
  }
  for (const std::string& option : suite.options) {
    words.push_back("--option=" + option);
  }
  std::string line = "exec";
  for (const std::string& word : words) {
    line += " '";
    for (const char c : word) {
      line += c == '\'' ? "'\\''" : std::string(1, c);
    }
    line += "'";
  }
  // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
  std::FILE* const pipe = ::popen((line + " " + redirections).c_str(), "r");
  if (pipe == nullptr) {
    return {-1, "cannot start " + suite.command};
  }
  Ending ending;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) {
    ending.output += static_cast<char>(c);
  }
  const int status = ::pclose(pipe);
  ending.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return ending;
}

struct Listed {
  std::string overload;
  std::vector<std::string> checks;
  bool supported = false;
};

/// All that is needed of `assay list --json` is its strings, each with the key that it follows.
inline std::vector<Listed> read_list(const std::string& json) {
  std::istringstream text(json.substr(std::min(json.find("\"overloads\""), json.size())));
  std::vector<Listed> overloads;
  std::string key;
  for (std::string skipped, word; std::getline(text, skipped, '"') && !text.eof();) {
    text.unget() >> std::quoted(word);
    if (text.peek() == ':') {
      key = word;
    } else if (key == "name") {
      overloads.push_back({word, {}, false});
    } else if (key == "dtypes") {
      overloads.back().supported = true;
    } else if (key == "checks") {
      overloads.back().checks.push_back(word);
    }
  }
  return overloads;
}

inline Ending run_cases(const Suite& suite, std::vector<std::string> words) {
  words.insert(words.begin(), {"run", "--level", suite.level});
  words.insert(words.end(), suite.arguments.begin(), suite.arguments.end());
  return run_assay(suite, words, "2>&1");
}

inline void test_check(const Suite& suite, const std::string& overload, const std::string& check) {
  const Ending ending = run_cases(suite, {"--op=aten::" + overload, "--check=" + check});
  if (ending.ran_no_case()) {
    GTEST_SKIP() << ending.output;
  }
  if (ending.status != 0) {
    FAIL() << ending.output;
  }
}

/// An overload that is gone has no tests of its own that could fail.
inline void test_support(const Suite& suite, const std::vector<std::string>& absent) {
  std::vector<std::string> words;
  words.reserve(absent.size());
  for (const std::string& overload : absent) {
    words.push_back("--op=aten::" + overload);
  }
  const Ending ending = run_cases(suite, words);
  if (ending.status != 0 && !ending.ran_no_case()) {
    FAIL() << ending.output;
  }
}

class FunctionTest : public testing::Test {
 public:
  explicit FunctionTest(std::function<void()> body) : body_(std::move(body)) {}
  void TestBody() override { body_(); }

 private:
  std::function<void()> body_;
};

inline void add_test(const Suite& suite, std::string name, const std::function<void()>& body) {
  // A dash would start the negative part of a --gtest_filter.
  std::replace(name.begin(), name.end(), '-', '_');
  testing::RegisterTest(suite.name.c_str(), name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                        [body] { return new FunctionTest(body); });
}

inline void add_check(const Suite& suite, const std::string& overload, const std::string& check) {
  add_test(suite, overload + "/" + check, [=] { test_check(suite, overload, check); });
}

/// CTest starts the program once for each test, and asking a backend what it supports can take
/// seconds. So if the filter is the name of one of the suite's checks, only that is added.
inline bool add_if_named_exactly(const Suite& suite) {
  const std::string filter = testing::GTEST_FLAG(filter);
  const std::size_t start = suite.name.size() + 1;
  const std::size_t slash = filter.find('/', start);
  if (filter.rfind(suite.name + ".", 0) != 0 || slash == std::string::npos ||
      filter.find_first_of("*?:-") != std::string::npos) {
    return false;
  }
  std::string check = filter.substr(slash + 1);
  std::replace(check.begin(), check.end(), '_', '-');
  add_check(suite, filter.substr(start, slash - start), check);
  return true;
}

}  // namespace detail

/// Asks the backend what it supports, and adds a test OVERLOAD/CHECK for each check that applies.
/// One of which no case can run is skipped. If there are none, the one test `Starts` fails.
/// With expectations, `KeepsItsOverloads` fails if the backend lacks an overload that they list.
inline void register_tests(const Suite& suite) {
  if (detail::add_if_named_exactly(suite)) {
    return;
  }
  const detail::Ending list =
      detail::run_assay(suite, {"list", "--json", "/dev/fd/3"}, "3>&1 2>&1 >/dev/null");
  const std::vector<detail::Listed> overloads =
      detail::read_list(list.status == 0 ? list.output : "");
  std::vector<std::string> absent;
  for (const detail::Listed& listed : overloads) {
    if (!listed.supported) {
      absent.push_back(listed.overload);
      continue;
    }
    for (const std::string& check : listed.checks) {
      detail::add_check(suite, listed.overload, check);
    }
  }
  if (absent.size() == overloads.size()) {
    detail::add_test(suite, "Starts", [list] {
      FAIL() << (list.status == 0 ? "the backend supports no overload" : list.output);
    });
  } else if (!suite.expectations.empty() && !absent.empty()) {
    detail::add_test(suite, "KeepsItsOverloads",
                     [suite, absent] { detail::test_support(suite, absent); });
  }
}

}  // namespace assay::gtest
