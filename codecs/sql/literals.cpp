#include "codecs/sql/literals.h"

#include <algorithm>
#include <cmath>

#include "codecs/text/json_text.h"
#include "codecs/text/number_text.h"
#include "model/failure.h"

namespace millrace {

void append_sql_text(std::string_view utf8, Buffer& out) {
  out.append("'");
  size_t quote = utf8.find('\'');
  size_t backslash = utf8.find('\\');
  size_t done = 0;
  for (size_t next = std::min(quote, backslash); next != std::string_view::npos; next = std::min(quote, backslash)) {
    // The next piece starts with this character again, which doubles it.
    out.append(utf8.substr(done, next + 1 - done));
    done = next;
    (next == quote ? quote : backslash) = utf8.find(utf8[next], next + 1);
  }
  out.append(utf8.substr(done));
  out.append("'");
}

void append_sql_bytes(std::string_view bytes, Buffer& out) {
  out.append("_binary");
  append_sql_text(bytes, out);
}

void require_finite(double value) {
  if (!std::isfinite(value)) {
    throw Failure(Fault::blocked, "SQL has no spelling for an infinite number or NaN",
                  "correct the row on the server, and set this change aside with `millrace skip`");
  }
}

void append_sql_double(double value, Buffer& out) {
  require_finite(value);
  char* const start = out.reserve(number_room + 2);
  char* const end = write_shortest(start, value);
  out.commit(std::find(start, end, 'e') == end ? write_text(end, "e0") : end);
}

}  // namespace millrace
