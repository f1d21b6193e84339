// The expressions of `Where` and `batching.check`. Input: an expression, then a row as JSON.

#include "codecs/messages/readers.h"
#include "tests/fuzz/support/fuzzing.h"
#include "tests/fuzz/support/server.h"
#include "transforms/expression/expression.h"

namespace millrace {
namespace {

/// Reads the columns that `table_of_every_type` has as those types.
DecoderPtr typed_reader() {
  RowSettings rows;
  for (const ColumnDefinition& column : table_of_every_type()->definition->columns) {
    rows.columns.columns.push_back({column});
  }
  return make_json_reader(rows, {});
}

}  // namespace

void fuzz(FuzzInput& input) {
  static const std::array readers{make_json_reader({}, {}), typed_reader()};
  const std::string text(input.piece());
  const Expression expression(ExactCopy(text).view());
  static_cast<void>(expression.columns());
  const ExactCopy row(input.at_end() ? R"({"id":1})" : input.piece(), simd_padding);
  const Message message{.topic = "d.t", .value = row.view()};
  for (const DecoderPtr& reader : readers) {
    ChangeList list;
    reader->decode(message, {}, list);
    for (const Change& change : list.changes) {
      Predicate predicate(expression);
      const bool holds = predicate.holds(change);
      require(predicate.holds(change) == holds, "a second test agrees with the first", text);
      require(Predicate(Expression("!(" + text + "\n)")).holds(change) != holds, "a negation is the opposite", text);
    }
  }
}

}  // namespace millrace
