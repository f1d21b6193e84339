#pragma once

#include <optional>
#include <protozero/exception.hpp>
#include <protozero/varint.hpp>
#include <string_view>

#include "codecs/vstream/events.h"

namespace millrace::vitess {

/// Throws the blocked Failure for bytes that no vtgate would have sent.
[[noreturn]] void refuse_message();

/// Calls protozero, whose own exceptions would pass for a fault of the program.
auto checked(const auto& read) {
  try {
    return read();
  } catch (const protozero::exception&) {
    refuse_message();
  }
}

/// Takes the first cell off a row. Empty for NULL.
inline std::optional<std::string_view> take_cell(RowParts& row) {
  const char* next = row.lengths.data();
  const char* const end = next + row.lengths.size();
  const int64_t length = checked([&] { return protozero::decode_zigzag64(protozero::decode_varint(&next, end)); });
  row.lengths = {next, end};
  if (length < 0) return std::nullopt;
  if (static_cast<uint64_t>(length) > row.values.size()) refuse_message();
  const std::string_view text(row.values.data(), length);
  row.values.remove_prefix(length);
  return text;
}

}  // namespace millrace::vitess
