#include "assay/reference/profiler/record.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>
#include <mutex>

namespace assay::reference::profiler {
namespace {

constexpr std::size_t block_words = 8192;
constexpr std::size_t call_words = 3;
constexpr std::size_t link_words = 2;

constinit std::mutex session_mutex;
constinit std::atomic<std::uint64_t> current_session = 1;  // A new Writer has 0.
constinit std::vector<std::shared_ptr<const Log>> session_logs;

/// Where this thread writes next.
struct Writer {
  std::uint64_t session;
  Log* log;
  Word* next;
  Word* limit;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Writer writer = {};

/// Keeps the thread's log alive while a call that began before the session closed still writes.
struct LogOwner {
  ~LogOwner() { writer = {}; }
  std::shared_ptr<Log> log;
};

std::shared_ptr<Log>& own_log() {
  static thread_local LogOwner owner;
  return owner.log;
}

[[gnu::noinline]] void add_block(std::size_t least) {
  const std::size_t words = std::max(least, block_words);
  Word* block =
      writer.log->blocks.emplace_back(std::make_unique_for_overwrite<Word[]>(words + link_words))
          .get();
  if (writer.next != nullptr) {
    new (writer.next) Header{Header::next_block};
    writer.next[1] = reinterpret<Word>(block);
  }
  writer.next = block;
  writer.limit = block + words;
}

[[gnu::noinline]] void join_session() {
  const std::scoped_lock lock(session_mutex);
  own_log() = std::make_shared<Log>();
  writer = {.log = own_log().get()};
  add_block(0);
  writer.log->thread = static_cast<pid_t>(::syscall(SYS_gettid));
  writer.log->first = writer.next;
  writer.session = current_session;
  if (profiling != 0) {
    session_logs.push_back(own_log());
  }
}

using Tag = Value::Tag;

Word* put_header(Word* item, Tag tag, std::size_t count) {
  new (item) Header{.tag = tag, .count = static_cast<std::uint32_t>(count)};
  return item + 1;
}

template <class Item>
std::size_t words_for_each(List<Item> items) {
  std::size_t words = 1;
  for (const Item& member : items) {
    words += words_for(Recorded<Item>(member));
  }
  return words;
}

template <class Item>
Word* put_each(Word* item, Tag tag, List<Item> items) {
  item = put_header(item, tag, items.size());
  for (const Item& member : items) {
    item = put(item, Recorded<Item>(member));
  }
  return item;
}

}  // namespace

std::size_t words_for(const Value& value) {
  switch (value.tag()) {
    case Tag::tensor:
      return words_for(value.as<Tensor>());
    case Tag::ints:
      return 1 + value.as<IntList>().size();
    case Tag::string:
      return 1 + string_words(value.as<std::string_view>().size());
    case Tag::scalars:
      return words_for_each(value.as<ScalarList>());
    case Tag::bools:
      return words_for_each(value.as<BoolList>());
    case Tag::reals:
      return words_for_each(value.as<FloatList>());
    case Tag::tensors:
      return words_for_each(value.as<TensorList>());
    case Tag::optional_tensors:
      return words_for_each(value.as<OptionalTensorList>());
    case Tag::generator:
      return 1 + scalar_words;
    default:
      return value.is_number() ? words_for(value.as<Scalar>()) : 1;
  }
}

Word* put(Word* item, const Value& value) {
  switch (const Tag tag = value.tag()) {
    case Tag::tensor:
      return put(item, value.as<Tensor>());
    case Tag::ints: {
      const auto ints = value.as<IntList>();
      return std::ranges::copy(ints, put_header(item, tag, ints.size())).out;
    }
    case Tag::string: {
      const auto string = value.as<std::string_view>();
      std::ranges::copy(string, reinterpret_cast<char*>(put_header(item, tag, string.size())));
      return item + words_for(value);
    }
    case Tag::scalars:
      return put_each(item, tag, value.as<ScalarList>());
    case Tag::tensors:
      return put_each(item, tag, value.as<TensorList>());
    case Tag::optional_tensors:
      return put_each(item, tag, value.as<OptionalTensorList>());
    case Tag::bools:
      return put_each(item, Tag::scalars, value.as<BoolList>());
    case Tag::reals:
      return put_each(item, Tag::scalars, value.as<FloatList>());
    case Tag::generator:
      return put(item, Scalar(static_cast<std::int64_t>(value.as<Generator>().seed)));
    default:
      if (value.is_number()) {
        return put(item, value.as<Scalar>());
      }
      new (item) Header{.tag = tag, .code = static_cast<std::uint16_t>(value.as<Dtype>())};
      return item + 1;
  }
}

Word now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

Word* Scope::reserve(Header header, std::size_t words) {
  words += call_words;
  if (writer.session != current_session.load(std::memory_order_relaxed) ||
      writer.limit - writer.next < static_cast<std::ptrdiff_t>(words)) [[unlikely]] {
    return reserve_in_new_block(header, words - call_words);
  }
  record_ = std::exchange(writer.next, writer.next + words);
  session_ = writer.session;
  new (record_) Header(header);
  return record_ + call_words;
}

[[gnu::noinline]] Word* Scope::reserve_in_new_block(Header header, std::size_t words) {
  if (writer.session != current_session) {
    join_session();
  } else {
    add_block(call_words + words);
  }
  return reserve(header, words);
}

void Scope::start() {
  record_[1] = now();
  record_[2] = 0;
  std::atomic<std::uint64_t>& calls = writer.log->calls;
  calls.store(calls.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

void Scope::end() noexcept {
  // A nested call may have joined a newer session, and let go of this call's log.
  if (session_ == writer.session) {
    std::atomic_ref(record_[2]).store(now(), std::memory_order_relaxed);
  }
}

void open_session() {
  const std::scoped_lock lock(session_mutex);
  if (profiling != 0) {
    refuse("the profiler is already recording; stop it before starting it again");
  }
  ++current_session;
  profiling = 1;
}

std::vector<std::shared_ptr<const Log>> close_session() {
  const std::scoped_lock lock(session_mutex);
  profiling = 0;
  writer = {};
  own_log().reset();
  return std::exchange(session_logs, {});
}

}  // namespace assay::reference::profiler
