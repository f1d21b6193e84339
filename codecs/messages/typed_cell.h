#pragma once

#include "model/change.h"

namespace millrace {

/// A cell of `source`, which is `untyped` or has a `spelling`, as a value of the column `target`. Null and absent
/// cells, and those that need no reading, come back as they are. New bytes go to `arena`. Throws a blocked Failure
/// that says what was expected, and holds neither the value nor the column's name.
Cell typed_cell(const Cell& cell, const Column& source, const Column& target, Arena& arena);

/// The column for a target that is known to have the source's scales.
Column with_trusted_scale(Column column);

/// The place of a label, in any letter case if the collation allows. The number of labels if it is none of them.
size_t label_index(const Column& column, std::string_view label);

}  // namespace millrace
