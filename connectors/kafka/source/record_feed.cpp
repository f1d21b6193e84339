#include "connectors/kafka/source/record_feed.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/log.h"

namespace millrace {

using namespace std::chrono_literals;

RecordFeed::RecordFeed(const KafkaSourceConfig& config, LaneMemory& lane, const SourceRequest& request)
    : config_(config), lane_(lane), cluster_(config, request.stop), intake_(config.whole_transactions) {
  KafkaStart start = locate_start(cluster_, request.mark);
  if (!config.whole_transactions) start.position.streams = {};
  GapRules rules{.selects = [&config](const std::string& topic) { return config.subscription_of(topic) != nullptr; },
                 .is_compacted = [this](const std::string& topic) { return cluster_.is_compacted(topic); },
                 .chosen_at = start.position.chosen_at};
  merger_ = std::make_unique<Merger>(config.memory / 2, start.position, std::move(rules), lane.early_rows.restart());
  position_ = std::make_unique<PositionWriter>(std::move(start.position), request.mark.entries);
  consumer_ = std::make_unique<RestingConsumer>(
      config.client, KafkaConsumer::Tuning{config.memory / 4, start.log_starts.size(), config.bounded ? 5ms : 100ms},
      request.stop);
  std::optional<Offsets> cut = lane.journal.restart(request.end_before_ordinal);
  add_partitions(start.topics, start.log_starts);
  note_ends(false, kafka_time_now());
  if (config.bounded && !lane.ends) lane.ends = bounded_ends();
  set_ends(cut ? std::move(cut) : lane.ends);
}

Offsets RecordFeed::bounded_ends() {
  Offsets ends;
  std::map<int64_t, Offsets> by_time;
  for (const SourcePartition& partition : merger_->backlog().partitions()) {
    ends[partition.name] = partition.committed_end;
    if (const auto time = config_.subscription_of(partition.name.topic)->end_timestamp)
      by_time[*time][partition.name] = 0;
  }
  for (const auto& [time, partitions] : by_time) {
    for (const auto& [partition, offset] : cluster_.offsets_at(partitions, time)) ends[partition] = offset;
  }
  return ends;
}

void RecordFeed::set_ends(std::optional<Offsets> ends) {
  bounded_ = ends.has_value();
  if (!bounded_) return;
  for (SourcePartition& partition : merger_->backlog().partitions()) partition.stop_at = (*ends)[partition.name];
}

void RecordFeed::add_partitions(const FoundTopics& topics, const Offsets& log_starts) {
  for (const auto& [name, log_start] : log_starts) {
    const auto [topic, is_new] = topics_.try_emplace(name.topic, Topic{.index = topics_.size()});
    if (is_new) decoders_->push_back(std::make_unique<TopicDecoder>(name.topic, config_, known_tables_, lane_));
    if (!is_new && name.index == topic->second.description.partitions) position_->await(name);
    topic->second.description = topics.at(name.topic);
    position_->set_topic_id(name.topic, topic->second.description.id);
    if (!position_->position().partitions.contains(name)) position_->set_place(name, {});
    const PartitionPlace& place = position_->position().partitions.at(name);
    SourcePartition& partition = merger_->backlog().add_partition(name, topic->second.index, place);
    if (bounded_) partition.stop_at = 0;
    partitions_[name] = 0;
    lane_.journal.add_partition(name);
    anchors_.push_back(place.last.offset >= log_start ? place.last : RecordAnchor());
    const int64_t anchor = anchors_.back().offset;
    consumer_->start(partition.slot, name, anchor < 0 ? place.next : std::min(place.next, anchor));
  }
  lane_.partitions = partitions_.size();
}

void RecordFeed::steer() {
  const std::optional<Wait>& wait = merger_->wait();
  merger_->backlog().plan(wait ? std::optional(wait->stream) : std::nullopt, [&](const SourcePartition& partition) {
    if (partition.fetching) {
      consumer_->start(partition.slot, partition.name, partition.cursor);
    } else {
      consumer_->stop(partition.name);
    }
  });
}

bool RecordFeed::fetch(int timeout_ms) {
  steer();
  const Backlog& backlog = merger_->backlog();
  const KafkaConsumer::Use use = [this](size_t slot, const rd_kafka_message_t& message) { take(slot, message); };
  const bool any = consumer_->poll(timeout_ms, use);
  for (bool more = any; more && backlog.has_room() && Clock::now() - surveyed_ < 2s;) more = consumer_->poll(0, use);
  // The library would go on at the old offsets in a topic that was made again, but only after a failed fetch and a
  // longer pause than this. So no record of such a topic is delivered.
  // A producer learns of new partitions only once they exist. So a part delivers no record whose key they have moved.
  const bool may_have_moved = config_.part && backlog.partitions().front().scanned > undivided_end_;
  if (std::exchange(took_record_, false) && (may_have_moved || Clock::now() - verified_ > 250ms))
    require_same_topics(cluster_.look_again());
  return any;
}

void RecordFeed::take(size_t slot, const rd_kafka_message_t& message) {
  SourcePartition& partition = merger_->backlog().partitions()[slot];
  if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    merger_->backlog().advance(partition, message.offset);
    return;
  }
  took_record_ = true;
  const HeldRecord& record = intake_.take(message, partition.name.topic, (*decoders_)[partition.topic]->format());
  if (anchors_[slot].offset >= 0) require_anchor(partition, record);
  merger_->add(partition, record);
}

void RecordFeed::require_anchor(const SourcePartition& partition, const HeldRecord& record) {
  RecordAnchor& anchor = anchors_[partition.slot];
  if (record.offset == anchor.offset && record.digest != anchor.digest) {
    throw recreated_topic(partition.name.topic, topics_.at(partition.name.topic).description.partitions,
                          fmt::format("partition {} has another record at offset {} than the job read there",
                                      partition.name.index, anchor.offset));
  }
  if (record.offset >= anchor.offset) anchor = {};
}

void RecordFeed::require_same_topics(const FoundTopics& topics) {
  for (const auto& [name, known] : topics_) {
    const auto found = topics.find(name);
    if (found != topics.end() && found->second.partitions >= known.description.partitions &&
        (found->second.id == known.description.id || found->second.id.empty())) {
      continue;
    }
    // The next attempt looks closely, and says what to do.
    throw Failure(Fault::transient, "the topic " + name + " is gone, or is not the same");
  }
  verified_ = Clock::now();
  if (!config_.part) return;
  if (topics.at(config_.part->topic).partitions > position_->position().divided_into) {
    throw Failure(Fault::blocked, "the topic " + config_.part->topic + " has new partitions");
  }
  undivided_end_ = merger_->backlog().partitions().front().committed_end;
}

bool RecordFeed::look_around() {
  const auto now = Clock::now();
  const std::optional<Wait>& wait = merger_->wait();
  if (!wait || std::exchange(waiting_after_, merger_->delivered()) != merger_->delivered()) {
    waiting_since_ = now;
    explain_at_ = now + 10s;
    wait_note_.reset();
  }
  if (const std::string reason = now - waiting_since_ > 2s ? reason_to_wait() : ""; !reason.empty()) {
    if (!wait_note_) wait_note_.emplace(reason);
    if (now > explain_at_) {
      explain_at_ = now + 30s;
      log_warning(reason);
    }
  }
  const Wait::Survey asked = wait ? wait->survey : Wait::Survey::none;
  const bool for_merger =
      asked == Wait::Survey::now || (asked == Wait::Survey::if_it_lasts && now - waiting_since_ > 150ms);
  const bool discover = !bounded_ && config_.discovery_interval &&
                        now - discovered_ >= std::max<Clock::duration>(*config_.discovery_interval, 100ms);
  const bool surveys = for_merger || discover || now - surveyed_ >= (consumer_->rests() ? 4s : 1s);
  if (surveys) survey(discover || for_merger, for_merger);
  const std::vector<TopicPartition> expired = merger_->time_order().expire_holds();
  for (const TopicPartition& partition : expired) lane_.early_rows.note_expiry(partition);
  return surveys || !expired.empty();
}

void RecordFeed::survey(bool discover, bool for_merger) {
  const int64_t time = kafka_time_now();
  const FoundTopics topics = discover ? cluster_.find_topics() : cluster_.look_again();
  require_same_topics(topics);
  if (discover) {
    Offsets added = partitions_of(topics);
    std::erase_if(added, [&](const auto& each) { return partitions_.contains(each.first); });
    if (!added.empty()) log_info("reading new Kafka partitions from their start: " + offsets_text(added));
    add_partitions(topics, added);
    discovered_ = Clock::now();
  }
  note_ends(for_merger, time);
  surveyed_ = Clock::now();
}

void RecordFeed::note_ends(bool for_merger, int64_t time) {
  const Offsets committed = cluster_.committed_ends(partitions_);
  const Offsets written = for_merger ? cluster_.written_ends(partitions_) : Offsets();
  merger_->note_ends(committed, for_merger ? &written : nullptr, time);
  // A partition's first record may be the first since the topic grew.
  for (const auto& [partition, end] : committed) {
    if (end > 0) position_->await(partition);
  }
}

std::string RecordFeed::reason_to_wait() const {
  const Wait& wait = *merger_->wait();
  if (wait.partition != nullptr) {
    return fmt::format(
        "waiting for {} to deliver its records from offset {}, which may come first; a producer's open transaction "
        "or a broker may hold them back",
        wait.partition->name.text(), wait.partition->scanned);
  }
  if (!merger_->awaits_next_part()) return {};
  return fmt::format(
      "waiting for the Millrace producer {:x} to commit the rest of a large transaction; if it never will, accept the "
      "part with `millrace state set JOB --offsets keep`",
      wait.stream);
}

void RecordFeed::report(Progress& progress) {
  merger_->report(*position_);
  position_->write(progress);
}

}  // namespace millrace
