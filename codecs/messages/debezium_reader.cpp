#include "codecs/messages/connect_schema.h"
#include "codecs/messages/json_reader.h"
#include "codecs/text/word_search.h"
#include "model/failure.h"

namespace millrace {
namespace {

Operation operation_of(std::string_view op) {
  if (op == "c") return Operation::insert;
  if (op == "u") return Operation::update;
  if (op == "d") return Operation::remove;
  if (op == "r") return Operation::read;
  if (op != "t") refuse_record("`op` is none that Debezium has");
  return Operation::truncate;
}

bool is_wrapped(const JsonValue& value) {
  return value.has("schema") && value.has("payload");
}

Heading heading_of(const JsonValue& envelope) {
  const JsonValue& source = envelope["source"];
  Heading heading{source["db"].string(), source["table"].string(), time_of(source["ts_us"].integer(), 1)};
  if (heading.database.empty()) heading.database = source["keyspace"].string();
  if (heading.time == 0) heading.time = time_of(source["ts_ms"].integer(), 1000);
  return heading;
}

void read_schema_change(const JsonValue& record, ChangeMaker& changes) {
  Heading heading = heading_of(record);
  if (const std::string_view database = record["databaseName"].string(); !database.empty()) heading.database = database;
  heading.table = heading.table.substr(0, heading.table.find(','));
  const std::string_view sql = record["ddl"].string();
  // A snapshot also lists DROP, USE and SET statements, which the source never ran.
  const JsonValue& snapshot = record["source"]["snapshot"];
  if (!snapshot.is_null() && snapshot.text != "false" && !sql.starts_with("CREATE TABLE")) return;
  changes.add_statement(heading, Operation::ddl, sql);
}

class DebeziumReader final : public JsonReader {
 public:
  DebeziumReader(RowSettings rows, const SpellingSettings& set)
      : JsonReader(std::move(rows), {.depth = 3, .unread = "schema"}),
        spelling_(set.over({.bits = BitsSpelling::little_endian_base64,
                            .time_unit = TimeUnit::adaptive,
                            .quoted_json = true,
                            .packed_decimals = true,
                            .scales_in_doubt = true,
                            .wrapped_unsigned = true})),
        schemas_(*spelling_, set.bytes.has_value()) {
    Spelling vitess = *spelling_;
    vitess.packed_decimals = false;
    vitess_ = std::make_shared<const Spelling>(vitess);
  }

  [[nodiscard]] bool may_be_statement(std::string_view value, const RecordFacts& /*facts*/) const override {
    return may_have_member(value, R"("op")", R"("t")") || may_have_member(value, R"("ddl")", "\"");
  }

 private:
  /// A schema is most of its record, and is parsed only the first time. So it is cut off, where the layout is
  /// Connect's.
  void read_text(std::string_view text, const RecordFacts& facts, ChangeMaker& changes, Arena& arena) const override {
    constexpr std::string_view head = R"({"schema":)";
    constexpr std::string_view seam = R"(},"payload":)";
    const size_t end = text.starts_with(head) && text.ends_with('}') ? find_word(text, seam) : std::string_view::npos;
    if (end != std::string_view::npos) {
      if (const JsonValue* envelope = change_in({text.data() + end + seam.size(), &text.back()}, arena)) {
        read_envelope(*envelope, text.substr(head.size(), end + 1 - head.size()), changes);
        return;
      }
    }
    JsonReader::read_text(text, facts, changes, arena);
  }

  /// Null unless the text is the whole envelope of a row's change.
  const JsonValue* change_in(std::string_view text, Arena& arena) const {
    try {
      const JsonValue& envelope = parse(text, arena);
      return !envelope.has("op") || operation_of(envelope["op"].text) == Operation::truncate ? nullptr : &envelope;
    } catch (const Failure&) {
      return nullptr;
    }
  }

  void read(const JsonValue& record, const RecordFacts& /*facts*/, ChangeMaker& changes) const override {
    if (!is_wrapped(record)) {
      read_envelope(record, {}, changes);
      return;
    }
    const JsonValue* schema = record["schema"].object();
    read_envelope(record["payload"], schema == nullptr ? "" : schema->text, changes);
  }

  void read_envelope(const JsonValue& envelope, std::string_view schema, ChangeMaker& changes) const {
    if (const std::string_view op = envelope["op"].string(); !op.empty()) {
      read_change(envelope, operation_of(op), schema, changes);
    } else if (envelope.has("ddl") && envelope.has("source")) {
      read_schema_change(envelope, changes);
    } else if (!envelope.is_null() && !is_heartbeat(envelope) && !is_boundary(envelope)) {
      refuse_record("the record has no `op`");
    }
  }

  static bool is_heartbeat(const JsonValue& value) { return value.has("ts_ms") && value.extent == 2; }
  static bool is_boundary(const JsonValue& value) { return value.has("status") && value.has("event_count"); }

  void read_change(const JsonValue& envelope, Operation operation, std::string_view schema,
                   ChangeMaker& changes) const {
    Heading heading = heading_of(envelope);
    if (operation == Operation::truncate) {
      changes.add_statement(heading, operation, {});
      return;
    }
    heading.types = schema;
    heading.spelling = envelope["source"]["connector"].text == "vitess" ? &vitess_ : &spelling_;
    heading.key = changes.key_object();
    if (heading.key != nullptr && is_wrapped(*heading.key)) heading.key = (*heading.key)["payload"].object();

    RowImages images;
    if (operation == Operation::update || operation == Operation::remove) images.before = envelope["before"].object();
    if (operation == Operation::remove) {
      if (images.before == nullptr) images.before = heading.key;
      if (images.before == nullptr) refuse_record("the record has neither `before` nor a key");
    } else {
      images.after = envelope["after"].object();
      if (images.after == nullptr) refuse_record("the record has no `after`");
    }
    changes.add_row(heading, operation, images);
  }

  [[nodiscard]] Declaration declare(const Heading& heading, const JsonValue& /*row*/) const override {
    return schemas_.declare(heading.types);
  }

  SpellingPtr spelling_;
  /// Its connector writes every DECIMAL in digits.
  SpellingPtr vitess_;
  ConnectSchemas schemas_;
};

}  // namespace

DecoderPtr make_debezium_reader(RowSettings rows, const SpellingSettings& spelling) {
  return std::make_shared<DebeziumReader>(std::move(rows), spelling);
}

}  // namespace millrace
