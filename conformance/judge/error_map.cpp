#include "assay/conformance/judge/error_map.h"

#include <fmt/format.h>

#include <bit>

namespace assay::conformance {
namespace {

constexpr std::int64_t least_side = 8;
constexpr std::int64_t most_elements = 1 << 18;
constexpr std::int64_t most_rows_of_cells = 16;
constexpr std::int64_t most_columns_of_cells = 48;

/// A power of two, so that the edges of a kernel's tiles are those of cells.
std::int64_t cell_side(std::int64_t side, std::int64_t most_cells) {
  return static_cast<std::int64_t>(
      std::bit_ceil<std::uint64_t>((side + most_cells - 1) / most_cells));
}

}  // namespace

std::optional<ErrorMap> map_errors(std::string_view subject, const opinfo::Shape& sizes,
                                   std::int64_t index,
                                   const std::function<bool(std::int64_t)>& is_wrong) {
  const std::int64_t rows = sizes.size() < 2 ? 0 : sizes.end()[-2];
  const std::int64_t columns = sizes.size() < 2 ? 0 : sizes.back();
  if (std::min(rows, columns) < least_side || rows * columns > most_elements) {
    return std::nullopt;
  }
  const opinfo::Shape place = opinfo::coordinates_of(index, sizes);
  ErrorMap map{.matrix = sizes.size() == 2
                             ? std::string(subject)
                             : fmt::format("{}[{}]", subject,
                                           fmt::join(place.begin(), place.end() - 2, ", ")),
               .rows = rows,
               .columns = columns,
               .cell_rows = cell_side(rows, most_rows_of_cells),
               .cell_columns = cell_side(columns, most_columns_of_cells)};
  const std::int64_t start = index - index % (rows * columns);
  for (std::int64_t row = 0; row < rows; ++row) {
    if (row % map.cell_rows == 0) {
      map.cells.emplace_back();
    }
    std::string& cells = map.cells.back();
    for (std::int64_t column = 0; column < columns; ++column) {
      const char mark = is_wrong(start + row * columns + column) ? ErrorMap::all : ErrorMap::none;
      const auto cell = static_cast<std::size_t>(column / map.cell_columns);
      if (cell == cells.size()) {
        cells += mark;
      } else if (cells[cell] != mark) {
        cells[cell] = ErrorMap::some;
      }
    }
  }
  return map;
}

}  // namespace assay::conformance
