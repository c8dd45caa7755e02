#include "assay/reference/profiler/record.h"

#include <unistd.h>

#include <chrono>
#include <mutex>

namespace assay::reference::profiler {
namespace {

constexpr std::size_t block_words = 8192;
constexpr std::size_t link_words = 2;

constinit std::mutex session_mutex;
constinit std::atomic<std::uint64_t> current_session = 0;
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

Word pack(Value::Tag tag, std::size_t count = 0, unsigned code = 0, Device device = {}) {
  return reinterpret<Word>(Header{tag, static_cast<std::uint8_t>(device),
                                  static_cast<std::uint16_t>(code),
                                  static_cast<std::uint32_t>(count)});
}

[[gnu::noinline]] void add_block(std::size_t least) {
  const std::size_t words = std::max(least, block_words);
  Word* block =
      writer.log->blocks.emplace_back(std::make_unique_for_overwrite<Word[]>(words + link_words))
          .get();
  if (writer.next != nullptr) {
    writer.next[0] = pack(Header::next_block);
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
  writer.log->thread = gettid();
  writer.log->first = writer.next;
  writer.session = current_session;
  if (profiling != 0) {
    session_logs.push_back(own_log());
  }
}

/// Appends an item's header, and returns the room for the `words` that follow it.
[[gnu::always_inline]] inline Word* append(Word header, std::size_t words) {
  if (static_cast<std::size_t>(writer.limit - writer.next) <= words) [[unlikely]] {
    add_block(words + 1);
  }
  Word* item = writer.next;
  writer.next += words + 1;
  item[0] = header;
  return item + 1;
}

[[gnu::always_inline]] inline void append(const Tensor& tensor) {
  const std::size_t rank = tensor.rank();
  const auto dtype = static_cast<unsigned>(tensor.dtype());
  Word* words = append(pack(Value::Tag::tensor, rank, dtype, tensor.device()), 2 + 2 * rank);
  words[0] = tensor.identity();
  words[1] = tensor.offset();
  // A tensor's strides follow its sizes.
  const std::int64_t* dims = tensor.sizes().data();
  for (std::size_t d = 0; d < rank; ++d) {
    std::memcpy(words + 2 + 2 * d, dims + 2 * d, 2 * sizeof(Word));
  }
}

[[gnu::always_inline]] inline void append(const Scalar& scalar) {
  std::memcpy(append(pack(Value(scalar).tag()), scalar_words), &scalar, sizeof(Scalar));
}

template <class Item>
void append_each(Value::Tag tag, List<Item> items) {
  append(pack(tag, items.size()), 0);
  for (const Item& item : items) {
    append(item);
  }
}

[[gnu::noinline]] void append_other(const Value& value) {
  using Tag = Value::Tag;
  const Tag tag = value.tag();
  if (tag == Tag::ints) {
    const auto ints = value.as<IntList>();
    std::ranges::copy(ints, append(pack(tag, ints.size()), ints.size()));
  } else if (tag == Tag::string) {
    const auto string = value.as<std::string_view>();
    Word* words = append(pack(tag, string.size()), string_words(string.size()));
    std::ranges::copy(string, reinterpret_cast<char*>(words));
  } else if (tag == Tag::tensors) {
    append_each(tag, value.as<TensorList>());
  } else if (tag == Tag::scalars) {
    append_each(tag, value.as<ScalarList>());
  } else {
    append(pack(tag, 0, static_cast<unsigned>(value.as<Dtype>())), 0);
  }
}

}  // namespace

Word now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

void Scope::begin(OperatorId id, List<Value> arguments) {
  if (writer.session != current_session.load(std::memory_order_relaxed) || writer.log == nullptr)
      [[unlikely]] {
    join_session();
  }
  Word* times = append(pack(Header::call, arguments.size(), static_cast<unsigned>(id)), 2);
  for (const Value& argument : arguments) {
    if (argument.tag() == Value::Tag::tensor) {
      append(argument.as<Tensor>());
    } else if (argument.is_number()) {
      append(argument.as<Scalar>());
    } else {
      append_other(argument);
    }
  }
  times[0] = now();
  times[1] = 0;
  end_time_ = &times[1];
  session_ = writer.session;
  std::atomic<std::uint64_t>& calls = writer.log->calls;
  calls.store(calls.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

void Scope::end() noexcept {
  // A nested call may have joined a newer session, and let go of this call's log.
  if (session_ == writer.session) {
    std::atomic_ref(*end_time_).store(now(), std::memory_order_relaxed);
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
