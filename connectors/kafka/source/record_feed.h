#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/kafka/client/resting_consumer.h"
#include "connectors/kafka/source/intake.h"
#include "connectors/kafka/source/merger.h"
#include "connectors/kafka/source/start.h"
#include "connectors/kafka/source/topic_decoder.h"
#include "model/wait_note.h"

namespace millrace {

/// Keeps a lane's merger supplied: fetches, finds new partitions, looks up their ends, and makes sure that the topics
/// are still those of the position. Calls throw Failure.
class RecordFeed {
 public:
  using Decoders = std::vector<std::unique_ptr<TopicDecoder>>;

  /// `config` and `lane` must outlive it and its decoders.
  RecordFeed(const KafkaSourceConfig& config, LaneMemory& lane, const SourceRequest& request);

  [[nodiscard]] Merger& merger() { return *merger_; }
  [[nodiscard]] bool finished() const { return bounded_ && merger_->finished(); }
  /// By `Partition::topic`. It only grows, and its decoders stay where they are.
  [[nodiscard]] const std::shared_ptr<Decoders>& decoders() const { return decoders_; }

  /// Stops fetching the partitions that are far ahead, and goes on with those that run low. `fetch` does this too.
  void steer();
  /// Adds what has arrived to the merger, or waits that long for it. False if there was nothing.
  bool fetch(int timeout_ms);
  /// Does what is due by the clock, or what the merger waits for. True if that may have let a record through.
  bool look_around();
  /// Sets the position and its entries.
  void report(Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  struct Topic {
    size_t index = 0;
    TopicDescription description;
  };

  void set_ends(std::optional<Offsets> ends);
  Offsets bounded_ends();
  void add_partitions(const FoundTopics& topics, const Offsets& log_starts);
  void take(size_t slot, const rd_kafka_message_t& message);
  void require_anchor(const SourcePartition& partition, const HeldRecord& record);
  void require_same_topics(const FoundTopics& topics);
  /// Looks up the committed ends, and with `for_merger` the written ones.
  void note_ends(bool for_merger, int64_t time);
  void survey(bool discover, bool for_merger);
  /// Empty if there is nothing to say.
  [[nodiscard]] std::string reason_to_wait() const;

  const KafkaSourceConfig& config_;
  LaneMemory& lane_;
  SourceCluster cluster_;
  Intake intake_;
  std::shared_ptr<KnownTables> known_tables_ = std::make_shared<KnownTables>();
  std::shared_ptr<Decoders> decoders_ = std::make_shared<Decoders>();
  std::map<std::string, Topic> topics_;
  /// The keys are those that are read.
  Offsets partitions_;
  /// By slot, until the record at that offset has come.
  std::vector<RecordAnchor> anchors_;
  bool bounded_ = false;
  std::unique_ptr<PositionWriter> position_;
  std::unique_ptr<Merger> merger_;
  std::unique_ptr<RestingConsumer> consumer_;

  bool took_record_ = false;
  /// Of a part: the records before this offset were written while the topic had no more partitions than at its start.
  int64_t undivided_end_ = 0;
  Clock::time_point verified_ = Clock::now();
  Clock::time_point surveyed_ = verified_;
  Clock::time_point discovered_ = verified_;
  /// What the merger had delivered when it began to wait, and when that was.
  uint64_t waiting_after_ = UINT64_MAX;
  Clock::time_point waiting_since_;
  Clock::time_point explain_at_;
  std::optional<WaitNote> wait_note_;
};

}  // namespace millrace
