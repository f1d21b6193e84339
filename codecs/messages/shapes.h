#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codecs/ddl/definition.h"
#include "codecs/messages/spelling.h"

namespace millrace {

/// MySQL allows no more.
inline constexpr size_t most_columns = 4096;
inline constexpr size_t most_key_columns = 64;

struct DeclaredColumn {
  ColumnDefinition column;
  /// How to read its values; null for the record's usual way.
  SpellingPtr spelling;
};

/// The columns that a record or a job file gives types to.
struct Declaration {
  std::vector<DeclaredColumn> columns;
  /// They are MySQL's types with all their sizes and labels, so that the table could be created.
  bool whole = false;

  /// Null if there is none.
  [[nodiscard]] const DeclaredColumn* find(std::string_view name) const;
};

/// A column whose type is not known.
DeclaredColumn untyped_column(std::string_view name, SpellingPtr spelling);

/// A table as records show it, and how to read its rows.
struct Shape {
  /// `key` is left out unless the table has all of it. Throws a blocked Failure for repeated or too many columns.
  Shape(const TableName& name, Declaration declaration, std::span<const std::string_view> key,
        const SpellingPtr& usual);

  TablePtr table;
  /// One for each column, and never null.
  std::vector<SpellingPtr> spellings;
  absl::flat_hash_map<std::string, uint32_t> places;
  /// The columns of times with fewer than six digits after the point.
  std::vector<uint32_t> coarse_times;
  /// About the memory that it takes.
  size_t weight = 0;
};

using ShapePtr = std::shared_ptr<const Shape>;

/// Finds shapes by the bytes that describe them. Each thread looks among its own first, without a lock. It forgets
/// those that have gone unused, as after DDL, and all when it holds too much.
class ShapeCache {
 public:
  ShapeCache();

  /// Null if the thread has not met it. Lasts until the thread's next `add`.
  [[nodiscard]] static const ShapePtr* find(std::string_view description);
  const ShapePtr& add(std::string_view description, const std::function<ShapePtr()>& make) const;
  /// Every description must start with this, since the threads' own shapes are those of all caches.
  [[nodiscard]] std::string_view prefix() const { return prefix_; }

 private:
  class Shelf {
   public:
    const ShapePtr* find(std::string_view description);
    const ShapePtr& put(std::string_view description, ShapePtr shape);

   private:
    struct Kept {
      ShapePtr shape;
      /// Since the last sweep.
      bool used = true;
    };

    void make_room();

    absl::flat_hash_map<std::string, Kept> shapes_;
    size_t weight_ = 0;
    std::chrono::steady_clock::time_point sweep_at_;
  };

  static Shelf& own_shelf();

  std::string prefix_;
  mutable std::mutex mutex_;
  mutable Shelf shared_;
};

}  // namespace millrace
