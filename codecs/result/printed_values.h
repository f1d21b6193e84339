#pragma once

#include <cstdint>
#include <string_view>

#include "model/change.h"

// Numbers and times as the text protocol prints them. All read padded text, and throw a blocked Failure for any other
// form.

namespace millrace {

/// May have any number of leading zeros.
uint64_t parse_unsigned(std::string_view text);
int64_t parse_signed(std::string_view text);
double parse_double(std::string_view text);
float parse_float(std::string_view text);
/// Returns the text without the zeros that ZEROFILL adds.
std::string_view parse_decimal(std::string_view text);

/// `2027-01-02`
CivilTime parse_date(std::string_view text);
/// `2027-01-02 10:00:00`, with up to six digits after a point.
CivilTime parse_datetime(std::string_view text);
/// `-838:59:58.999999`, as microseconds.
int64_t parse_printed_time(std::string_view text);
/// Refuses a fraction of a second that has more than `scale` digits, which writers would cut off.
void check_fraction(uint32_t microseconds, unsigned scale);

}  // namespace millrace
