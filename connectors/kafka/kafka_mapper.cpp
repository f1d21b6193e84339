#include "connectors/kafka/kafka_mapper.h"

#include <algorithm>
#include <array>
#include <utility>

#include "codecs/formats/image_views.h"
#include "codecs/formats/log_facts.h"
#include "connectors/kafka/mapped_records.h"
#include "connectors/kafka/null_documents.h"
#include "connectors/kafka/topic_template.h"
#include "model/plan_cache.h"

namespace millrace {
namespace {

Failure unlogged_column(const Table& table, size_t column, std::string_view need) {
  return {Fault::blocked,
          table.name.dotted() + ": the source did not log the column " + table.columns[column].name + ", which " +
              std::string(need),
          "set binlog_row_image = FULL for every session, then pass over this change with `millrace skip`"};
}

bool moves(const Change& change, const TableRoute& route) {
  return change.before != nullptr && std::ranges::any_of(route.moving_columns, [&](uint32_t column) {
           return !is_absent(change.after[column]) && !same_value(change.before[column], change.after[column]);
         });
}

class KafkaMapper final : public Mapper {
 public:
  explicit KafkaMapper(RecordRules rules)
      : rules_(std::move(rules)), encoder_(make_encoder(rules_.spelling, rules_.metadata)) {}

  void map(Batch& batch) override {
    out_ = &batch.encoded;
    topic_.clear();
    encoder_->begin(batch);
    log_.begin(batch);
    const Change* previous = nullptr;
    for (const Change& change : batch.decoded.changes) {
      part_ = previous != nullptr && previous->ordinal == change.ordinal ? part_ + 1 : 0;
      previous = &change;
      try {
        add_change(change);
      } catch (const Failure& failure) {
        throw failure.blaming(change.ordinal);
      }
    }
  }

 private:
  void add_change(const Change& change) {
    if (change.operation == Operation::ddl || change.operation == Operation::truncate) {
      add_table_record(change);
      return;
    }
    const TableRoute& route =
        routes_.get(*change.table, [&](const Table& table) { return route_table(rules_, table); });
    if (change.operation == Operation::update && moves(change, route)) {
      add_move(change, route);
    } else {
      add_row_record(change, route, images_.newest(change));
    }
  }

  void add_move(const Change& change, const TableRoute& route) {
    Change insert = change;
    insert.operation = Operation::insert;
    insert.before = nullptr;
    insert.after = images_.newest(change);
    const std::span row(insert.after, change.table->columns.size());
    if (const auto missing = std::ranges::find_if(row, is_absent); missing != row.end()) {
      throw unlogged_column(*change.table, static_cast<size_t>(missing - row.begin()),
                            "would be lost when the row moves to its new key");
    }
    Change removal = change;
    removal.operation = Operation::remove;
    removal.after = nullptr;
    add_row_record(removal, route, removal.before, insert.after);
    add_row_record(insert, route, insert.after, removal.before);
  }

  /// `row` gives the topic, the key and the headers. `other_half` is the row of a move's other record.
  void add_row_record(const Change& change, const TableRoute& route, const Cell* row,
                      const Cell* other_half = nullptr) {
    const Table& table = *change.table;
    const unsigned part = other_half != nullptr && change.operation == Operation::insert ? 1 : part_;
    for (const uint32_t column : route.identity_columns) {
      if (is_absent(row[column])) throw unlogged_column(table, column, "the record's key or topic needs");
    }
    open_record(change, route.topic_columns.empty() ? route.topic_texts.front() : row_topic(table, route, row));
    encoder_->encode_key(table, row, route.key_columns, *out_);
    frame_.placement = {.hash =
                            route.key_columns.empty() ? route.table_hash : murmur2(out_->view().substr(part_start_))};
    close_part(frame_.key_size);
    encoder_->encode(route.header_columns.empty() ? change : without_header_columns(change, route), part, *out_);
    apply_partition_options(close_part(frame_.value_size));
    add_metadata_headers(change, part);
    add_null_documents(change, row);
    if (other_half != nullptr && rules_.spelling.format == Format::debezium_json) {
      scratch_.clear();
      encoder_->encode_columns(table, other_half, route.key_columns, scratch_);
      add_header(part > 0 ? "__debezium.oldkey" : "__debezium.newkey", scratch_.view());
    }
    for (const uint32_t column : route.header_columns) {
      if (!is_absent(row[column])) add_header(table.columns[column].name, plain_text(table, row, column));
    }
    close_record();
    if (change.operation == Operation::remove && route.tombstones) add_tombstone();
  }

  void add_table_record(const Change& change) {
    const bool apart = change.operation == Operation::ddl && !rules_.ddl_topic.empty();
    open_record(change, apart ? rules_.ddl_topic : table_topic(rules_, change.table->name));
    encoder_->encode_statement_key(change, *out_);
    close_part(frame_.key_size);
    frame_.placement = {.first = rules_.partition.value_or(0)};
    encoder_->encode(change, part_, *out_);
    close_part(frame_.value_size);
    add_metadata_headers(change, part_);
    close_record();
  }

  /// Repeats the topic, the key and the partition of the record just closed.
  void add_tombstone() {
    const size_t key_start = frame_start_ + sizeof frame_ + frame_.topic_size;
    frame_.topic_size = frame_.value_size = frame_.headers_size = 0;
    char* room = out_->reserve(sizeof frame_ + frame_.key_size);
    std::memcpy(room, &frame_, sizeof frame_);
    std::memcpy(room + sizeof frame_, out_->data() + key_start, frame_.key_size);
    out_->commit(room + sizeof frame_ + frame_.key_size);
  }

  void apply_partition_options(std::string_view value) {
    if (rules_.partition) frame_.placement = {.first = *rules_.partition};
    for (const std::string& text : rules_.assigned_texts) {
      if (value.find(text) != std::string_view::npos) {
        frame_.placement.hash = 0;
        return;
      }
      ++frame_.placement.first;
    }
  }

  void add_metadata_headers(const Change& change, unsigned part) {
    if (rules_.spelling.format != Format::json) return;
    add_header("operation", name_of(change.operation));
    add_header("database", change.table->name.database);
    add_header("table", change.table->name.table);
    if (const std::string_view shard = log_.shard_of(change); !shard.empty()) add_header("shard", shard);
    if (change.operation == Operation::read) return;
    std::array<char, position_room + simd_padding> position{};
    add_header("binlog_position", {position.data(), write_position(position.data(), change.ordinal, part)});
  }

  void add_null_documents(Change change, const Cell* newest) {
    if (rules_.spelling.format == Format::canal_json || rules_.spelling.format == Format::debezium_json) return;
    if (change.after != nullptr) change.after = newest;
    scratch_.clear();
    append_null_documents(change, scratch_);
    if (scratch_.size() != 0) add_header(null_documents_header, scratch_.view());
  }

  void add_header(std::string_view name, std::string_view value) { append_header(name, value, *out_); }

  Change without_header_columns(Change change, const TableRoute& route) {
    const auto hide = [&](const Cell*& image, std::vector<Cell>& copy) {
      if (image == nullptr) return;
      copy.assign(image, image + change.table->columns.size());
      for (const uint32_t column : route.header_columns) copy[column].kind = CellKind::absent;
      image = copy.data();
    };
    hide(change.before, shown_before_);
    hide(change.after, shown_after_);
    return change;
  }

  const std::string& row_topic(const Table& table, const TableRoute& route, const Cell* row) {
    row_topic_ = route.topic_texts.front();
    for (size_t i = 0; i < route.topic_columns.size(); ++i) {
      const std::string_view value = plain_text(table, row, route.topic_columns[i]);
      row_topic_ += value.data() == nullptr ? "null" : value;
      row_topic_ += route.topic_texts[i + 1];
    }
    row_topic_ = legal_topic(std::move(row_topic_));
    return row_topic_;
  }

  /// A value as `change_json` spells it, but strings without their quotes and escapes. Valid until the next call.
  std::string_view plain_text(const Table& table, const Cell* row, uint32_t column) {
    const Cell& cell = row[column];
    if (cell.kind == CellKind::null) return {};
    if (cell.kind == CellKind::text) return cell.size == 0 ? "" : cell.bytes();
    if (cell.kind == CellKind::enumeration && cell.natural > 0)
      return table.columns[column].labels.at(cell.natural - 1);
    scratch_.clear();
    plain_->encode_columns(table, row, {&column, 1}, scratch_);
    const std::string_view object = scratch_.view();
    size_t name_end = 2;
    while (object[name_end] != '"') name_end += object[name_end] == '\\' ? 2 : 1;
    const std::string_view value = object.substr(name_end + 2, object.size() - name_end - 3);
    const bool is_document = cell.kind == CellKind::binary_json || cell.kind == CellKind::json_text;
    return value.starts_with('"') && !is_document ? value.substr(1, value.size() - 2) : value;
  }

  void open_record(const Change& change, const std::string& topic) {
    frame_ = {.table = change.table, .ordinal = change.ordinal};
    frame_start_ = out_->size();
    out_->commit(out_->reserve(sizeof frame_) + sizeof frame_);
    part_start_ = out_->size();
    if (topic == topic_) return;
    topic_ = topic;
    out_->append(topic);
    close_part(frame_.topic_size);
  }

  /// Returns what was appended since the part before, until more is appended.
  std::string_view close_part(size_t& size) {
    size = out_->size() - part_start_;
    return {out_->data() + std::exchange(part_start_, out_->size()), size};
  }

  void close_record() {
    close_part(frame_.headers_size);
    std::memcpy(out_->data() + frame_start_, &frame_, sizeof frame_);
  }

  RecordRules rules_;
  std::unique_ptr<RecordEncoder> encoder_;
  LogFacts log_;
  std::unique_ptr<RecordEncoder> plain_ = make_encoder(Format::change_json, Metadata::in_value);
  PlanCache<TableRoute> routes_;

  // The record being written.
  Buffer* out_ = nullptr;
  RecordFrame frame_;
  /// Counts the changes that a transform made of one.
  unsigned part_ = 0;
  size_t frame_start_ = 0;
  size_t part_start_ = 0;
  std::string topic_;

  // Kept only for their memory.
  ImageViews images_;
  std::vector<Cell> shown_before_;
  std::vector<Cell> shown_after_;
  std::string row_topic_;
  Buffer scratch_;
};

}  // namespace

std::unique_ptr<Mapper> make_kafka_mapper(RecordRules rules) {
  return std::make_unique<KafkaMapper>(std::move(rules));
}

}  // namespace millrace
