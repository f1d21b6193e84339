#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "model/buffer.h"
#include "model/table.h"

namespace millrace {

/// A DATE, DATETIME or TIMESTAMP (in UTC) as stored, so zero and impossible dates too.
struct CivilTime {
  uint64_t microsecond : 20;
  uint64_t second : 6;
  uint64_t minute : 6;
  uint64_t hour : 5;
  uint64_t day : 5;
  uint64_t month : 4;
  uint64_t year : 18;
};

/// Says which member of a Cell holds its value.
enum class CellKind : uint8_t {
  absent,  ///< The source did not log the column.
  null,
  signed_integer,    ///< `integer`
  unsigned_integer,  ///< `natural`; also YEAR and BIT
  float32,
  float64,
  decimal,      ///< `bytes()`: digits with a sign and a point as needed, at the declared scale
  text,         ///< `bytes()`: valid UTF-8
  binary,       ///< `bytes()`
  binary_json,  ///< `bytes()`: MySQL's stored form
  json_text,    ///< `bytes()`: a document as compact, valid JSON
  enumeration,  ///< `natural`: 0 for the empty value, else one more than the label's index
  set,          ///< `natural`: a bit for each label
  date,         ///< `civil`
  time,         ///< `integer`: microseconds
  datetime,     ///< `civil`
  timestamp,    ///< `civil`
};

/// Whether a cell of this kind has its value in `bytes()`.
bool holds_bytes(CellKind kind);

/// One value. Bytes belong to the batch, and have `simd_padding` readable bytes after them.
struct Cell {
  CellKind kind;
  /// Of `text` only: a `std::string_view` of the bytes that the source stores lies just before `data`.
  bool converted;
  uint32_t size;
  union {
    int64_t integer;
    uint64_t natural;
    float float32;
    double float64;
    CivilTime civil;
    const char* data;
  };

  [[nodiscard]] std::string_view bytes() const { return {data, size}; }
};

inline bool is_absent(const Cell& cell) {
  return cell.kind == CellKind::absent;
}

inline bool is_converted(const Cell& cell) {
  return cell.kind == CellKind::text && cell.converted;
}

/// The bytes of a `text` cell in its column's character set if it is `converted`, else in UTF-8.
std::string_view stored_bytes(const Cell& cell);

/// Whether two cells of one column hold the same bits.
bool same_value(const Cell& left, const Cell& right);

enum class Operation : uint8_t { read, insert, update, remove, truncate, ddl };

/// The operation as records spell it.
std::string_view name_of(Operation operation);
inline bool is_statement(Operation operation) {
  return operation == Operation::ddl || operation == Operation::truncate;
}

struct SchemaChange;

/// A record of a message queue.
struct Message {
  std::string_view topic;
  int32_t partition;
  int64_t offset;
  /// JSON, padded like a cell's bytes.
  std::string_view value;
};

struct Change {
  const Table* table;
  /// One cell for each of the table's columns, or null where the operation has no such image.
  const Cell* before;
  const Cell* after;
  /// The statement of a `ddl`, in UTF-8, padded like a cell's bytes.
  std::string_view sql;
  /// When the source committed it, in microseconds since 1970.
  int64_t commit_time;
  /// Counts the lane's changes from 1, across restarts. Records spell it as `binlog_position`.
  uint64_t ordinal;
  Operation operation;
  /// The source's session had foreign keys switched off, so the change set off no cascade.
  bool skips_foreign_keys;
  /// What else is known of a `ddl` or a `truncate`; may be null.
  const SchemaChange* statement;
  /// The record that held it; null unless the source is a queue.
  const Message* message;
};

/// Decoded changes in delivery order. Cells, and values that had to be converted, live in `arena`.
struct ChangeList {
  std::vector<Change> changes;
  Arena arena;
  /// Keeps alive the tables and statements that only decoding brought to light.
  std::vector<std::shared_ptr<const void>> owners;

  void clear() {
    changes.clear();
    arena.clear();
    owners.clear();
  }
};

}  // namespace millrace
