#include "codecs/result/printed_values.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "codecs/binlog/stored_values.h"
#include "codecs/text/digits.h"
#include "codecs/text/time_text.h"
#include "model/failure.h"

namespace millrace {
namespace {

constexpr size_t word_digits = 8;
constexpr uint64_t each_byte = 0x0101'0101'0101'0101;
constexpr size_t date_size = 10;
constexpr size_t datetime_size = 19;

[[noreturn]] void refuse(std::string_view type) {
  throw Failure(Fault::blocked, "the server sent a value that is not " + std::string(type),
                "the column was changed without a logged statement (sql_log_bin = 0); copy the tables again with "
                "`millrace resnapshot`");
}

/// Whether each byte is at most 9.
bool all_digits(uint64_t digits) {
  return ((digits | (digits + (each_byte * 0x76))) & (each_byte * 0x80)) == 0;
}

/// Each byte becomes the number that it and the next one spell.
uint64_t digit_pairs(uint64_t digits) {
  return (digits * 10) + (digits >> 8);
}

/// The number in 1 to 8 characters, all converted at once.
uint64_t parse_word(const char* text, size_t count) {
  const uint64_t digits = (little_endian(text, word_digits) ^ (each_byte * '0')) << (8 * (word_digits - count));
  if (!all_digits(digits)) refuse("a number");
  const uint64_t pairs = digit_pairs(digits) & 0x00ff'00ff'00ff'00ff;
  const uint64_t fours = ((pairs * 100) + (pairs >> 16)) & 0x0000'ffff'0000'ffff;
  return static_cast<uint32_t>((fours * 10'000) + (fours >> 32));
}

struct Triple {
  uint64_t first;
  uint64_t second;
  uint64_t third;
};

/// Eight characters such as `27-01-02` or `10:00:00`.
Triple parse_triple(const char* text, uint8_t separator) {
  constexpr uint64_t separators = 0x0000'0100'0001'0000;
  const uint64_t zeros = ((each_byte - separators) * '0') + (separators * separator);
  const uint64_t digits = little_endian(text, word_digits) ^ zeros;
  if (!all_digits(digits) || (digits & (separators * 0xff)) != 0) refuse("a date or a time");
  const uint64_t pairs = digit_pairs(digits);
  return {pairs & 0xff, pairs >> 24 & 0xff, pairs >> 48 & 0xff};
}

Triple parse_day(const char* text) {
  Triple day = parse_triple(text + 2, '-');
  day.first += parse_word(text, 2) * 100;
  return day;
}

/// The microseconds in what follows the whole seconds.
uint64_t parse_fraction(std::string_view text) {
  if (text.empty()) return 0;
  const size_t digits = text.size() - 1;
  if (text[0] != '.' || digits == 0 || digits > max_time_scale) refuse("a time");
  return parse_word(text.data() + 1, digits) * powers_of_ten[max_time_scale - digits];
}

/// Takes a minus sign off `text`, and says whether there was one.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  return negative;
}

}  // namespace

uint64_t parse_unsigned(std::string_view text) {
  if (text.empty()) refuse("a number");
  size_t done = ((text.size() - 1) % word_digits) + 1;
  uint64_t value = parse_word(text.data(), done);
  for (; done < text.size(); done += word_digits) {
    if (__builtin_mul_overflow(value, uint64_t{powers_of_ten[word_digits]}, &value) ||
        __builtin_add_overflow(value, parse_word(text.data() + done, word_digits), &value)) {
      refuse("a number of 64 bits");
    }
  }
  return value;
}

int64_t parse_signed(std::string_view text) {
  const bool negative = take_sign(text);
  const uint64_t magnitude = parse_unsigned(text);
  if (magnitude > uint64_t{std::numeric_limits<int64_t>::max()} + (negative ? 1 : 0)) refuse("a signed number");
  return static_cast<int64_t>(negative ? -magnitude : magnitude);
}

double parse_double(std::string_view text) {
  double value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc{} || end != last || !std::isfinite(value)) refuse("a number");
  return value;
}

float parse_float(std::string_view text) {
  float value = 0;
  const char* const last = text.data() + text.size();
  // A double would round twice, so it serves only for what is out of range.
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc{} || end != last) value = static_cast<float>(parse_double(text));
  if (!std::isfinite(value)) refuse("a FLOAT");
  return value;
}

std::string_view parse_decimal(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto* const first = text.begin() + (text.starts_with('-') ? 1 : 0);
  const auto* const point = std::find_if_not(first, text.end(), is_digit);
  const bool ends_well =
      point == text.end() || (*point == '.' && point + 1 != text.end() && std::all_of(point + 1, text.end(), is_digit));
  // Only ZEROFILL pads a number, and it allows no sign.
  const bool padded = point - first > 1 && *first == '0';
  if (point == first || !ends_well || (padded && first != text.begin())) refuse("a DECIMAL");
  while (text.size() > 1 && text[0] == '0' && text[1] != '.') text.remove_prefix(1);
  return text;
}

CivilTime parse_date(std::string_view text) {
  if (text.size() != date_size) refuse("a date");
  const auto [year, month, day] = parse_day(text.data());
  return checked_time(year, month, day);
}

CivilTime parse_datetime(std::string_view text) {
  if (text.size() < datetime_size || text[date_size] != ' ') refuse("a date and time");
  const auto [year, month, day] = parse_day(text.data());
  const auto [hour, minute, second] = parse_triple(text.data() + date_size + 1, ':');
  return checked_time(year, month, day, hour, minute, second, parse_fraction(text.substr(datetime_size)));
}

int64_t parse_printed_time(std::string_view text) {
  const bool negative = take_sign(text);
  uint64_t hundreds = 0;
  if (text.size() > word_digits && text[2] != ':') {
    hundreds = parse_word(text.data(), 1);
    text.remove_prefix(1);
  }
  if (text.size() < word_digits) refuse("a time");
  const auto [hours, minute, second] = parse_triple(text.data(), ':');
  return checked_duration(negative, (hundreds * 100) + hours, minute, second, parse_fraction(text.substr(word_digits)));
}

void check_fraction(uint32_t microseconds, unsigned scale) {
  if (microseconds != 0 && microseconds % powers_of_ten[max_time_scale - scale] != 0) {
    refuse("a time of the column's precision");
  }
}

}  // namespace millrace
