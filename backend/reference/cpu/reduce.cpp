// Host reductions. How terms are grouped depends on the geometry alone, never on the number of
// threads, so results repeat exactly.
#include "assay/reference/kernels/reduce.h"

#include "assay/reference/cpu/driver.h"
#include "assay/reference/cpu/lanes.h"
#include "assay/reference/cpu/rows.h"

namespace assay::reference::cpu {
namespace {

/// How many terms a lane takes before it is emptied into another, so that long sums stay accurate.
constexpr std::int64_t cascade = 1024;

/// An accumulator for each of many neighbouring results. The more there are, the longer the runs in
/// which the input is read.
class Columns {
 public:
  static std::int64_t capacity(Dtype compute) { return bytes / element_size(compute); }

  Columns(const Program& program, std::int64_t count)
      : program_(program),
        loop_(loop_for(*program.kernel, program.compute)),
        size_(element_size(program.compute)),
        count_(count) {
    clear();
  }

  void clear() {
    visit_compute_dtype(program_.compute, [&]<class T>(T) {
      std::fill_n(reinterpret_cast<T*>(totals_), count_, load<T>(&program_.constants[0]));
    });
  }

  /// Folds one term into each accumulator. The next terms lie `next` bytes further on.
  void add(const Conversion& reader, const std::byte* terms, std::int64_t step, std::int64_t next) {
    Block block;
    for (std::int64_t first = 0; first < count_; first += Block::length) {
      const std::int64_t length = std::min(Block::length, count_ - first);
      prefetch(terms + first * step, next, step <= widest_prefetched ? length * step : 0);
      std::byte* const totals = totals_ + first * size_;
      const void* inputs[] = {totals, reader.read(terms + first * step, step, length, block)};
      loop_(totals, inputs, length);
    }
  }

  void add(const Columns& other) {
    const void* inputs[] = {totals_, other.totals_};
    loop_(totals_, inputs, count_);
  }

  void write(const Conversion& writer, std::byte* results, std::int64_t step) const {
    for (std::int64_t first = 0; first < count_; first += Block::length) {
      writer.write(results + first * step, step, totals_ + first * size_,
                   std::min(Block::length, count_ - first));
    }
  }

 private:
  static constexpr std::int64_t bytes = 16384;

  const Program& program_;
  HostLoop loop_;
  std::int64_t size_;
  std::int64_t count_;
  alignas(64) std::byte totals_[bytes];
};

class Reducer {
 public:
  explicit Reducer(const Reduction& reduction)
      : program_(reduction.program),
        kept_(reduction.kept),
        reduced_(reduction.reduced),
        reader_(reduced_.dtypes[0], program_.common, program_.compute),
        writer_(program_.compute, program_.result, program_.result) {}

  /// Whether to give each result its own lane, rather than spread each over all lanes.
  bool prefers_columns() const {
    const Walk::Dimension& across = kept_.dims[0];
    const Walk::Dimension& along = reduced_.dims[0];
    constexpr std::int64_t vector = 8;
    return across.size >= vector && (across.steps[1] < along.steps[0] || along.size < vector);
  }

  void fold_columns(std::byte* const* row, std::int64_t length) const {
    const std::int64_t* steps = kept_.dims[0].steps;
    const std::ptrdiff_t shift = row[1] - reduced_.data[0];
    Columns recent(program_, length);
    Columns totals(program_, length);
    std::int64_t terms = 0;
    for_each_row<1>(reduced_, 0, reduced_.numel, 1, [&](std::byte* const* term, std::int64_t) {
      recent.add(reader_, term[0] + shift, steps[1], reduced_.dims[0].steps[0]);
      if (++terms % cascade == 0) {
        totals.add(recent);
        recent.clear();
      }
    });
    totals.add(recent);
    totals.write(writer_, row[0], steps[0]);
  }

  void fold_one(std::byte* result, const std::byte* first) const {
    const std::ptrdiff_t shift = first - reduced_.data[0];
    AnyElement total;
    if (reduced_.numel <= grain) {
      fold_range(shift, 0, reduced_.numel, total);
    } else {
      fold_in_chunks(shift, total);
    }
    writer_.write(result, 0, &total, 1);
  }

 private:
  void fold_range(std::ptrdiff_t shift, std::int64_t begin, std::int64_t end,
                  AnyElement& total) const {
    Block block;
    Lanes lanes(program_);
    const std::int64_t step = reduced_.dims[0].steps[0];
    const bool streams = repays_prefetching(reduced_.dims[0], 0);
    const auto add_row = [&](std::byte* const* row, std::int64_t length) {
      prefetch(row[0] + shift, look_ahead, streams ? length * step : 0);
      lanes.add(reader_.read(row[0] + shift, step, length, block), length);
    };
    for_each_row<1>(reduced_, begin, end, Block::length, add_row);
    lanes.total(&total);
  }

  void fold_in_chunks(std::ptrdiff_t shift, AnyElement& total) const {
    const Conversion packer(program_.compute, program_.compute, program_.compute);
    const std::int64_t chunks = (reduced_.numel + grain - 1) / grain;
    Lanes lanes(program_);
    for (std::int64_t first = 0; first < chunks; first += Block::length) {
      const std::int64_t count = std::min(Block::length, chunks - first);
      AnyElement partial[Block::length];
      parallel_for(count, 1, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) {
          const std::int64_t start = (first + i) * grain;
          fold_range(shift, start, std::min(start + grain, reduced_.numel), partial[i]);
        }
      });
      Block block;
      const auto* partials = reinterpret_cast<const std::byte*>(partial);
      lanes.add(packer.read(partials, sizeof(AnyElement), count, block), count);
    }
    lanes.total(&total);
  }

  const Program& program_;
  const Walk& kept_;
  const Walk& reduced_;
  Conversion reader_;
  Conversion writer_;
};

}  // namespace

void CpuDriver::reduce(const Reduction& reduction) {
  const Reducer reducer(reduction);
  const Walk& kept = reduction.kept;
  const std::int64_t* steps = kept.dims[0].steps;
  const bool columns = reducer.prefers_columns();
  const auto fold_row = [&](std::byte* const* row, std::int64_t length) {
    if (columns) {
      reducer.fold_columns(row, length);
      return;
    }
    for (std::int64_t i = 0; i < length; ++i) {
      reducer.fold_one(row[0] + i * steps[0], row[1] + i * steps[1]);
    }
  };
  const std::int64_t least = 1 + grain / std::max<std::int64_t>(reduction.reduced.numel, 1);
  parallel_for(kept.numel, least, [&](std::int64_t begin, std::int64_t end) {
    for_each_row<2>(kept, begin, end, Columns::capacity(reduction.program.compute), fold_row);
  });
}

}  // namespace assay::reference::cpu
