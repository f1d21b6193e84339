#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/verify/row_printer.h"
#include "model/file.h"

// Two steps that find the differing rows of two streams, which may come in any order and be of any length.

namespace millrace {

enum class Side : uint8_t { source, target };

/// Sums of rows' digests in buckets by identity. The two sides cancel where they are equal.
class BucketSums {
 public:
  explicit BucketSums(size_t buckets) : sums_(buckets) {}

  void add(Side side, const Digest& identity, const Digest& digest);
  /// Whether its bucket holds a difference.
  [[nodiscard]] bool suspects(const Digest& identity) const { return sums_[identity.first % sums_.size()] != Digest(); }
  /// From 0 to 1.
  [[nodiscard]] double share_differing() const;

 private:
  std::vector<Digest> sums_;
};

struct PiledRow {
  Digest identity;
  Digest digest;
  KeptRow row;
};

/// The rows of one identity that the other side lacks.
struct Mismatch {
  Digest identity;
  std::optional<PiledRow> source;
  std::optional<PiledRow> target;
  /// The target's rows of this identity, less the source's.
  int64_t surplus = 0;

  /// As `FlawedRow::key`. It must have a row.
  [[nodiscard]] std::string shown(const TablePair& pair) const;
};

/// Takes the rows of both sides, and then matches them. Beyond `memory` bytes they wait in a temporary file.
class RowPile {
 public:
  /// One of the `parts` is matched at a time, so they should be so many that each fits in memory.
  RowPile(size_t parts, size_t memory) : parts_(parts), memory_(memory) {}

  void add(Side side, const PiledRow& row);
  void match(const std::function<void(Mismatch)>& take);

 private:
  struct Block {
    uint64_t offset;
    size_t size;
  };
  struct Part {
    std::vector<Block> spilled;
    std::string held;
  };

  void spill();

  std::vector<Part> parts_;
  std::vector<TablePtr> tables_;
  size_t memory_;
  size_t held_ = 0;
  std::optional<File> file_;
  uint64_t file_size_ = 0;
};

}  // namespace millrace
