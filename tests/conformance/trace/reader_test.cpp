#include <gmock/gmock.h>
#include <zlib.h>

#include <fstream>
#include <random>

#include "assay/platform/error.h"
#include "conformance/trace/traces.h"

namespace assay::conformance::trace {
namespace {

using testing::HasSubstr;

std::string gzipped(const std::string& content) {
  const TraceFile file("");
  gzFile stream = gzopen(file.path().c_str(), "wb");
  gzwrite(stream, content.data(), content.size());
  gzclose(stream);
  return read_file(file.path(), 1 << 24);
}

std::string tree_of(const Recording& recording, int node) {
  std::string text = recording.events[recording.nodes[node].event].name + "(";
  for (const int child : recording.nodes[node].children) {
    text += tree_of(recording, child);
  }
  return text + ")";
}

std::string tree_of(const TestEvent& event) {
  std::string text = event.name + "(";
  for (const TestEvent& child : event.children) {
    text += tree_of(child);
  }
  return text + ")";
}

using Forest = std::map<std::string, std::int64_t>;

Forest forest_in(const std::string& content) {
  const Recording recording = read_trace(TraceFile(content).path());
  Forest forest;
  for (int node = 0; node < std::ssize(recording.nodes); ++node) {
    if (recording.nodes[node].roots > 0) {
      forest[tree_of(recording, node)] += recording.nodes[node].roots;
    }
  }
  return forest;
}

std::vector<TestEvent> random_events(std::mt19937& random, int most) {
  std::vector<TestEvent> events(random() % (most + 1));
  for (TestEvent& event : events) {
    event = {.name = std::string(1, "abc"[random() % 3]),
             .children = random_events(random, most / 2)};
  }
  return events;
}

std::string refusal_of(const std::string& content, const Limits& limits = {}) {
  try {
    read_trace(TraceFile(content).path(), limits);
    return "";
  } catch (const UserError& error) {
    return error.what();
  }
}

const std::string small_trace = trace_of(lines_of({{.name = "a", .children = {{"b"}}}, {"c"}}));

TEST(TraceReader, NestsByThreadAndTimeInWhateverOrderTheEventsCome) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    Forest expected;
    std::vector<std::string> lines;
    for (int thread = 1; thread <= 3; ++thread) {
      std::vector<TestEvent> events = random_events(random, 8);
      events.push_back({"last"});
      for (const TestEvent& event : events) {
        ++expected[tree_of(event)];
      }
      std::ranges::move(lines_of(events, thread), std::back_inserter(lines));
    }
    ASSERT_EQ(forest_in(trace_of(lines)), expected) << seed;
    std::ranges::shuffle(lines, random);
    ASSERT_EQ(forest_in(trace_of(lines)), expected) << seed;
  }
}

TEST(TraceReader, AChildThatIsWrittenBeforeItsParentOfTheSameStartIsStillItsChild) {
  const auto event = [](const char* name, int start, int duration) {
    return fmt::format(
        R"({{"args": {{"Input Dims": []}}, "dur": {}, "ts": "{}", "name": "aten::{}", "ph": "X"}})",
        duration, start, name);
  };
  EXPECT_EQ(forest_in(trace_of({event("b", 5, 2), event("a", 5, 9), event("c", 11, 4)})),
            (Forest{{"a(b()c())", 1}}));
  EXPECT_EQ(forest_in(trace_of({event("a", 5, 2), event("a", 5, 2), event("b", 7, 0)})),
            (Forest{{"a()", 2}, {"b()", 1}}));
}

TEST(TraceReader, ReadsGzipAndBareListsAndPassesOverOtherEvents) {
  const Forest expected = {{"a(b())", 1}, {"c()", 1}};
  EXPECT_EQ(forest_in(gzipped(small_trace)), expected);
  EXPECT_EQ(forest_in("\xEF\xBB\xBF" + small_trace), expected);
  const std::string list = small_trace.substr(small_trace.find('[') + 1);
  EXPECT_EQ(forest_in(R"([{"ph": "s", "name": "aten::flow"}, 7, [{"name": "aten::x", "ph": "X"}],
                          {"ph": "X", "name": "kernel", "args": {"name": "aten::y", "Input Dims": {"a": 1}}},)" +
                      list.substr(0, list.size() - 1)),
            expected);
}

TEST(TraceReader, EveryTruncationIsCalledOne) {
  for (const std::string& whole : {small_trace, gzipped(small_trace)}) {
    for (std::size_t length = 2; length < whole.size(); ++length) {
      ASSERT_THAT(refusal_of(whole.substr(0, length)), HasSubstr("is truncated")) << length;
    }
  }
}

TEST(TraceReader, EachBadFileHasItsOwnCause) {
  for (const char* content : {"", "hello", "{}", "[]", "[1, 2]", R"({"format": 1})", "3"}) {
    EXPECT_THAT(refusal_of(content), HasSubstr("is not a Chrome trace")) << content;
  }
  EXPECT_THAT(refusal_of(R"({"traceEvents": []})"), HasSubstr("has no aten:: events"));
  EXPECT_THAT(refusal_of(trace_of(lines_of({TestEvent{"a", "{}"}}, 1))),
              HasSubstr("record_shapes=True"));
  EXPECT_THAT(refusal_of(R"([{"ph": "X", "name": "aten::a", "ts": 1e99, "dur": 1}])"),
              HasSubstr("lacks a valid `ts` or `dur`"));
  EXPECT_THAT(refusal_of(small_trace + "x"), HasSubstr("is damaged"));
  std::string damaged = gzipped(small_trace);
  damaged[damaged.size() - 6] ^= 1;
  EXPECT_THAT(refusal_of(damaged), HasSubstr("not valid gzip"));
}

TEST(TraceReader, EachLimitIsNamedWhenItIsPassed) {
  const std::string padded = std::string(1 << 20, ' ') + small_trace;
  EXPECT_EQ(refusal_of(gzipped(padded)), "");
  EXPECT_THAT(refusal_of(gzipped(padded), {.file_bytes = 1 << 20}), HasSubstr("limit of 1 MiB"));
  EXPECT_THAT(refusal_of(padded, {.value_bytes = 1 << 17}), HasSubstr("stretch without data"));
  EXPECT_THAT(refusal_of(small_trace, {.distinct_bytes = 500}), HasSubstr("distinct calls"));
  EXPECT_THAT(refusal_of(std::string(300, '[')), HasSubstr("JSON that nests deeper"));
  TestEvent deep{"a"};
  for (int i = 0; i < 20; ++i) {
    deep = {.name = "a", .children = {deep}};
  }
  EXPECT_THAT(refusal_of(trace_of(lines_of({deep})), {.depth = 20}),
              HasSubstr("calls that nest deeper"));
}

std::int64_t peak_kibibytes() {
  std::ifstream status("/proc/self/status");
  std::int64_t peak = 0;
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  status >> peak;
  return peak;
}

TEST(TraceReader, MemoryDoesNotGrowWithTheEvents) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer holds on to memory that is freed";
#endif
  constexpr int calls = 100'000;
  const std::string args = event_of("mm/self=float32:8x9/mat2=float32:9x8").args;
  const TraceFile file("");
  {
    std::ofstream stream(file.path());
    for (int i = 0; i < 2 * calls; ++i) {
      stream << fmt::format(
          R"({}{{"ph": "X", "name": "aten::mm", "ts": {}, "dur": {}, "args": {}}})",
          i == 0 ? '[' : ',', 4 * i, i % 2 == 0 ? 7 : 2, args);
    }
    stream << ']';
  }
  std::ofstream("/proc/self/clear_refs") << 5;
  const std::int64_t before = peak_kibibytes();
  const Recording recording = read_trace(file.path());
  EXPECT_LT(peak_kibibytes() - before, 2048) << "24 bytes an event would be 4,700";
  ASSERT_EQ(recording.nodes.size(), 2);
  EXPECT_EQ(recording.nodes.back().roots, calls);
}

}  // namespace
}  // namespace assay::conformance::trace
