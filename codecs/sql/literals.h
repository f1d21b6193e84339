#pragma once

#include <string_view>

#include "model/buffer.h"

// Literals for a session in utf8mb4 whose `sql_mode` leaves backslashes their meaning.

namespace millrace {

void append_sql_text(std::string_view utf8, Buffer& out);
void append_sql_bytes(std::string_view bytes, Buffer& out);
/// Throws a blocked Failure for an infinite number or NaN, which a binlog can hold and SQL cannot spell.
void require_finite(double value);
/// With an exponent, without which the server would read a DECIMAL.
void append_sql_double(double value, Buffer& out);

}  // namespace millrace
