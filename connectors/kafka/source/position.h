#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "connectors/kafka/client/topic_partition.h"
#include "model/batch.h"
#include "model/mark.h"
#include "model/source.h"

namespace millrace {

/// The last record delivered from a partition. Finding another at its offset shows that the log is not the same.
struct RecordAnchor {
  /// Negative if there is none.
  int64_t offset = -1;
  int64_t time = 0;
  uint32_t digest = 0;
};

struct PartitionPlace {
  /// Everything before it was delivered.
  int64_t next = 0;
  RecordAnchor last;
  /// The same for each stream whose records have passed those of others.
  std::map<uint64_t, int64_t> ahead;
};

/// A source transaction of which only a part was delivered, as its last delivered record describes it.
struct OpenTransaction {
  uint64_t stream = 0;
  int64_t time = 0;
  bool ends_part = false;
  std::string next_topic;
};

/// How far the streams of Millrace producers were delivered.
struct StreamPlaces {
  /// The highest sequence number of each.
  std::map<uint64_t, uint64_t> sequences;
  std::optional<OpenTransaction> open;
};

/// Times are milliseconds since 1970.
struct KafkaPosition {
  std::map<TopicPartition, PartitionPlace> partitions;
  std::map<std::string, std::string> topic_ids;
  StreamPlaces streams;
  /// When a person last chose offsets that leave records out; else 0.
  int64_t chosen_at = 0;
  std::string selection;
  /// Keys move when a topic grows. So until its partition of this number, or a higher one, has delivered a record, the
  /// changes of one key may wait in two partitions.
  std::map<std::string, int32_t> awaited;
  /// Of one part of a spread job: how many partitions its topic had when the job was divided.
  int32_t divided_into = 0;
  /// The state of a StatementLedger.
  std::string statements;

  /// Throws a blocked Failure for a mark that is damaged, too new, or of another kind of source.
  static KafkaPosition of(const Mark& mark);

  [[nodiscard]] Offsets offsets() const;
  /// A brief text names at most `most_named` partitions.
  [[nodiscard]] PositionDescription describe(size_t most_named) const;
};

/// Writes a position as a mark's head and entries. The head has the partitions that moved lately, and entries have the
/// others, so that a commit costs what has moved and not what there is.
class PositionWriter {
 public:
  /// `stored` are the entries that the mark has now.
  PositionWriter(KafkaPosition position, const Entries& stored);

  [[nodiscard]] const KafkaPosition& position() const { return position_; }

  void set_place(const TopicPartition& partition, PartitionPlace place);
  void set_topic_id(const std::string& topic, const std::string& id);
  /// Adds to `awaited`, unless such a partition has delivered.
  void await(const TopicPartition& partition);
  void set_statements(std::string statements);
  void set_streams(StreamPlaces streams) { position_.streams = std::move(streams); }

  /// Sets `position`, and adds the entries that have changed since the last call.
  void write(Progress& progress);

 private:
  void move_recent_to_pages();
  [[nodiscard]] std::string head() const;

  KafkaPosition position_;
  std::set<TopicPartition> recent_;
  EntryChanges changes_;
};

/// Gives `mark` that position, and no entries but those of it.
void put_position(KafkaPosition position, Mark& mark);
bool is_page_of_offsets(const std::string& entry);

/// "orders-0=12,orders-1=40", as `--offsets` takes it.
std::string offsets_text(const Offsets& offsets);

}  // namespace millrace
