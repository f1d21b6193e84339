#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "connectors/kafka/client/admin.h"
#include "connectors/kafka/client/client.h"
#include "connectors/kafka/client/offsets.h"
#include "connectors/kafka/mark_records.h"
#include "model/sink.h"

namespace millrace {

TopicShape marks_topic_shape(int32_t replication_factor);

/// For a record of a mark or a dead letter, which a Kafka source must not take for a change.
KafkaHeaders mark_headers();

/// Reads one lane's mark from partition 0 of the marks topic. Creates nothing, and joins no consumer group.
class MarkReader {
 public:
  /// `config` must outlive it.
  MarkReader(const KafkaClientConfig& config, std::string topic, const SinkRequest& request);

  [[nodiscard]] KafkaClient& client() { return client_; }

  /// The lane's last commit, for certain, so fence first. A reader sees nothing past the oldest open transaction, and
  /// this waits for any that hides records of the lane. With `start_afresh`, a damaged mark counts as none.
  FoundMark read_settled();
  /// The last commit that can be seen now. `held_back` says that an open transaction may hide a later one.
  /// With the topic's id, it passes over what this process has seen to be of other lanes.
  FoundMark read_visible(bool& held_back, const std::string& topic_id = {});

  /// Without a value for a tombstone.
  using Use = std::function<void(int64_t offset, std::string_view key, std::optional<std::string_view> value)>;
  /// Shows `use` every committed record that can be seen now, whatever it holds.
  void read_records(const Use& use);

 private:
  /// The topic's end for a reader of committed records, and its true end a moment before.
  struct Ends {
    int64_t stable = 0;
    int64_t written = 0;
  };

  Ends find_ends();
  /// The key of the first record between the ends; empty unless the lane has a record there.
  [[nodiscard]] std::optional<std::string> key_that_hides_mark(Ends ends) const;
  void await_transaction(int64_t first_offset, const std::string& job);
  void scan(int64_t start, int64_t end, const Use& use);
  FoundMark read_until(int64_t end);
  FoundMark read_ranges(std::initializer_list<std::pair<int64_t, int64_t>> ranges);
  int64_t end_for(rd_kafka_IsolationLevel_t level) { return end_offset(client_, topic_, 0, level); }

  const KafkaClientConfig& config_;
  std::stop_token stop_;
  std::string topic_;
  MarkKeys keys_;
  bool start_afresh_;
  KafkaClient client_;
};

/// The mark to go on from: the one found, unless the stored one shows that the topic has lost some. That throws a
/// blocked Failure, or with `start_afresh` gives the stored one.
Mark choose_mark(const FoundMark& found, const SinkRequest& request, const std::string& topic);

}  // namespace millrace
