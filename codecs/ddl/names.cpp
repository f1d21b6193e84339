#include "codecs/ddl/names.h"

#include <algorithm>
#include <cwchar>
#include <locale>

#include "codecs/text/unicode.h"
#include "model/text.h"

namespace millrace {

std::string folded_name(std::string_view text) {
  std::string lower = lower_case(text);
  // The locale's converter loses its place at a broken character before a zero byte.
  if (is_ascii(lower) || !is_valid_utf8(lower)) return lower;

  static const std::locale unicode("C.UTF-8");
  const auto& codec = std::use_facet<std::codecvt<wchar_t, char, std::mbstate_t>>(unicode);
  std::mbstate_t state{};
  std::wstring wide(lower.size(), 0);
  const char* read = nullptr;
  wchar_t* wide_end = nullptr;
  if (codec.in(state, lower.data(), lower.data() + lower.size(), read, wide.data(), wide.data() + wide.size(),
               wide_end) != std::codecvt_base::ok) {
    return lower;
  }
  std::use_facet<std::ctype<wchar_t>>(unicode).tolower(wide.data(), wide_end);
  lower.resize(wide.size() * 4);
  const wchar_t* wide_read = nullptr;
  char* end = nullptr;
  codec.out(state, wide.data(), wide_end, wide_read, lower.data(), lower.data() + lower.size(), end);
  lower.resize(static_cast<size_t>(end - lower.data()));
  return lower;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

bool same_name(std::string_view left, std::string_view right) {
  if (std::ranges::equal(left, right, {}, ascii_lower, ascii_lower)) return true;
  return !is_ascii(left) && !is_ascii(right) && folded_name(left) == folded_name(right);
}

bool contains_name(std::span<const std::string> names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& other) { return same_name(other, name); });
}

std::string without_utf8_alias(const std::string& name) {
  return name == "utf8" || name.starts_with("utf8_") ? "utf8mb3" + name.substr(4) : name;
}

bool is_system_database(std::string_view database) {
  return database == "mysql" || database == "sys" || database == "information_schema" ||
         database == "performance_schema";
}

}  // namespace millrace
