#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace millrace {

struct TableTally {
  uint64_t rows = 0;
  /// As the source sent them.
  uint64_t bytes = 0;
  /// Changes that were set aside, or that stopped the lane.
  uint64_t errors = 0;

  void add(const TableTally& more);
};

enum class CopyPhase : uint8_t { none, waiting, copying, done };

std::string_view name_of(CopyPhase phase);

struct CopyStanding {
  CopyPhase phase = CopyPhase::none;
  uint64_t rows = 0;
  /// 0 while it is not known.
  uint64_t estimated_rows = 0;
};

/// What a lane has delivered of each table, under the source's names. Thread-safe.
class TableCounts {
 public:
  /// Stands for changes of no table, and for the tables beyond a limit.
  static constexpr std::string_view others = "(other)";
  /// A queue's records can name tables without end.
  static constexpr size_t most_tables = 20'000;
  /// Of the tables that get series of their own, only half may get them by being copied, which every table is.
  static constexpr size_t most_series = 40;

  /// A table's place, which stays the same.
  using Id = uint32_t;
  struct Row {
    std::string table;
    TableTally tally;
    CopyStanding copy;
  };
  struct Addition {
    Id table = 0;
    TableTally tally;
    /// Of its rows.
    uint64_t copied_rows = 0;
  };

  TableCounts();

  void continue_from(const TableCounts& earlier);
  Id id_of(std::string_view table);
  void add(std::span<const Addition> additions);
  /// Without `rows`, their count stays as it is.
  void note_copy(Id table, CopyPhase phase, std::optional<uint64_t> rows = {});
  void note_estimate(Id table, uint64_t rows);

  /// Those whose names hold `words`, in any case. In no order.
  [[nodiscard]] std::vector<Row> rows(std::string_view words = {}) const;
  /// The few tables that metrics name, after `others`. No tally ever falls.
  [[nodiscard]] std::vector<std::pair<std::string, TableTally>> series() const;

 private:
  struct Entry {
    Row row;
    size_t series = 0;
  };
  struct Known {
    std::vector<Entry> entries;
    std::map<std::string, Id, std::less<>> ids;
    std::vector<std::pair<std::string, TableTally>> series;
  };

  mutable std::mutex mutex_;
  Known known_;
};

}  // namespace millrace
