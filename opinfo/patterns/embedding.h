// What the operators share that look up rows of a table.
#pragma once

#include "assay/opinfo/patterns/indices.h"

namespace assay::opinfo {

/// The rows of a table of this width for this many lookups: few, about as many, or far more.
std::int64_t draw_table_height(Draw& draw, std::int64_t lookups, std::int64_t width);

/// `padding_idx`, `scale_grad_by_freq` and `sparse`.
void draw_table_options(Draw& draw, std::int64_t rows);

/// `weight`, once it and the dtype of `indices` are checked.
const Operand& checked_table(const Arguments& arguments);

/// `weight`, whose gradient is as the options say: none for the padding row, and on request divided
/// by how often a row is looked up.
Array table_of(const Arguments& arguments);

/// The `rows` and `width` of the table, and the number of `indices` and `bags`.
void embedding_dimensions(Sites& sites);

}  // namespace assay::opinfo
