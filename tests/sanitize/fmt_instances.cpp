#include <fmt/format.h>

// Clang names this function otherwise than the g++ that built the library did.
template void fmt::detail::vformat_to(buffer<char>&, fmt::string_view, fmt::format_args, locale_ref);
