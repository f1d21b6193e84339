#pragma once

#include <cstdint>
#include <string>

#include "model/change.h"

namespace millrace {

/// Requires of each cell what model/change.h promises, since no writer checks that again.
void check_cells(const Change& change);

/// As `change_json` spells it, or the cause of the refusal.
std::string row_text(const Table& table, const Cell* row);

/// Writes the change as a sink would, in the format that `way` chooses. A record must be JSON that reads back.
void write_change(const Change& change, uint8_t way);

}  // namespace millrace
