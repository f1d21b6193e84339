#include "connectors/kafka/source/position.h"

#include <fmt/format.h>

#include <iterator>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "codecs/text/json_text.h"
#include "codecs/text/stored_json.h"
#include "connectors/kafka/topic_template.h"
#include "state/other_format.h"

namespace millrace {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;
constexpr size_t most_in_head = 64;
constexpr int32_t page_size = 16;
constexpr std::string_view page_prefix = "offsets:";
constexpr std::string_view topic_prefix = "topic:";
constexpr std::string_view awaited_prefix = "awaited:";
constexpr const char* selection_key = "selection";
constexpr const char* statements_key = "statements";

Failure unreadable(std::string_view why) {
  return {Fault::blocked, "the job's position " + std::string(why),
          "run the job and the release that stored it, or start anew with `millrace state reset`"};
}

void begin_member(std::string& object) {
  if (object.back() != '{') object += ',';
}

// Topic names need no escapes.
void append_place(const TopicPartition& partition, const PartitionPlace& place, std::string& object) {
  begin_member(object);
  const auto out = std::back_inserter(object);
  fmt::format_to(out, R"("{}-{}":[{})", partition.topic, partition.index, place.next);
  if (place.last.offset >= 0) fmt::format_to(out, ",{},{},{}", place.last.offset, place.last.time, place.last.digest);
  for (const auto& [stream, next] : place.ahead) fmt::format_to(out, ",[{},{}]", stream, next);
  object += ']';
}

void read_places(const Json& object, KafkaPosition& position) {
  constexpr size_t with_anchor = 4;
  for (const auto& [name, numbers] : object.items()) {
    const auto partition = TopicPartition::parse(name);
    require_stored(partition && is_legal_topic(partition->topic) && partition->index <= INT32_MAX - page_size);
    PartitionPlace place{.next = numbers.at(0)};
    if (numbers.size() >= with_anchor) place.last = {numbers.at(1), numbers.at(2), numbers.at(3)};
    for (size_t i = with_anchor; i < numbers.size(); ++i) place.ahead[numbers[i].at(0)] = numbers[i].at(1);
    position.partitions[*partition] = std::move(place);
  }
}

void read_head(const Json& head, KafkaPosition& position) {
  read_places(head.at("partitions"), position);
  position.chosen_at = head.value("chosen_at", int64_t{0});
  position.divided_into = head.value("divided_into", 0);
  for (const Json& stream : head.value("streams", Json::array()))
    position.streams.sequences[stream.at(0)] = stream.at(1);
  if (const auto open = head.find("open"); open != head.end()) {
    position.streams.open = {open->at("stream"), open->at("time"), open->at("ends_part"), open->at("next_topic")};
  }
}

/// Whether `first` has, or a partition of its topic with a higher number.
bool has_delivered(const KafkaPosition& position, const TopicPartition& first) {
  return std::any_of(position.partitions.lower_bound(first), position.partitions.upper_bound({first.topic, INT32_MAX}),
                     [](const auto& each) { return each.second.next > 0; });
}

}  // namespace

KafkaPosition KafkaPosition::of(const Mark& mark) {
  KafkaPosition position;
  try {
    const Json head = parse_stored(mark.head.position);
    if (!head.contains("partitions")) throw unreadable("is not that of a Kafka source");
    if (head.at("v") != format_version) throw other_format("the job's position", head.at("v").dump(), format_version);
    for (const auto& [key, value] : mark.entries) {
      if (is_page_of_offsets(key)) read_places(parse_stored(value), position);
      if (key.starts_with(topic_prefix)) position.topic_ids[key.substr(topic_prefix.size())] = value;
      if (key.starts_with(awaited_prefix)) position.awaited[key.substr(awaited_prefix.size())] = parse_stored(value);
      if (key == selection_key) position.selection = value;
      if (key == statements_key) position.statements = value;
    }
    read_head(head, position);
  } catch (const Json::exception&) {
    throw unreadable("is damaged");
  }
  return position;
}

Offsets KafkaPosition::offsets() const {
  Offsets offsets;
  for (const auto& [partition, place] : partitions) offsets.emplace_hint(offsets.end(), partition, place.next);
  return offsets;
}

PositionDescription KafkaPosition::describe(size_t most_named) const {
  Offsets named;
  Json all = Json::object();
  for (const auto& [partition, place] : partitions) {
    all[partition.text()] = place.next;
    if (named.size() < most_named) named[partition] = place.next;
  }
  const std::string brief = offsets_text(named) + (named.size() < partitions.size() ? ",..." : "");
  return {brief.empty() ? "no topic yet" : brief, Json{{"offsets", std::move(all)}}.dump()};
}

void put_position(KafkaPosition position, Mark& mark) {
  Progress progress;
  PositionWriter(std::move(position), mark.entries).write(progress);
  mark.head.position = progress.position;
  mark.apply({mark.head, progress.entries});
}

bool is_page_of_offsets(const std::string& entry) {
  return entry.starts_with(page_prefix);
}

std::string offsets_text(const Offsets& offsets) {
  std::string text;
  for (const auto& [partition, offset] : offsets) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", partition.text(), offset);
  }
  return text;
}

PositionWriter::PositionWriter(KafkaPosition position, const Entries& stored) : position_(std::move(position)) {
  for (const auto& [partition, place] : position_.partitions) recent_.insert(partition);
  if (recent_.size() > most_in_head) move_recent_to_pages();
  Entries wanted{{selection_key, position_.selection}};
  for (const auto& [key, page] : changes_) wanted[key] = *page;
  for (const auto& [topic, id] : position_.topic_ids) {
    if (!id.empty()) wanted[std::string(topic_prefix) + topic] = id;
  }
  std::erase_if(position_.awaited,
                [&](const auto& each) { return has_delivered(position_, {each.first, each.second}); });
  for (const auto& [topic, index] : position_.awaited)
    wanted[std::string(awaited_prefix) + topic] = std::to_string(index);
  if (!position_.statements.empty()) wanted[statements_key] = position_.statements;
  changes_ = changes_between(stored, wanted);
}

void PositionWriter::set_place(const TopicPartition& partition, PartitionPlace place) {
  if (const auto awaited = position_.awaited.find(partition.topic);
      awaited != position_.awaited.end() && partition.index >= awaited->second && place.next > 0) {
    position_.awaited.erase(awaited);
    changes_[std::string(awaited_prefix) + partition.topic] = std::nullopt;
  }
  position_.partitions[partition] = std::move(place);
  recent_.insert(partition);
}

void PositionWriter::await(const TopicPartition& partition) {
  const auto awaited = position_.awaited.find(partition.topic);
  if (awaited != position_.awaited.end() && awaited->second >= partition.index) return;
  if (partition.index == 0 || has_delivered(position_, partition)) return;
  position_.awaited[partition.topic] = partition.index;
  changes_[std::string(awaited_prefix) + partition.topic] = std::to_string(partition.index);
}

void PositionWriter::set_topic_id(const std::string& topic, const std::string& id) {
  if (std::exchange(position_.topic_ids[topic], id) != id) changes_[std::string(topic_prefix) + topic] = id;
}

void PositionWriter::set_statements(std::string statements) {
  changes_[statements_key] = statements;
  position_.statements = std::move(statements);
}

void PositionWriter::write(Progress& progress) {
  if (recent_.size() > most_in_head) move_recent_to_pages();
  progress.position = head();
  add_changes(progress.entries, std::exchange(changes_, {}));
}

void PositionWriter::move_recent_to_pages() {
  for (auto moved = recent_.begin(); moved != recent_.end();) {
    const int32_t number = moved->index / page_size;
    const TopicPartition first{moved->topic, number * page_size};
    const TopicPartition after{first.topic, first.index + page_size};
    std::string page = "{";
    for (auto each = position_.partitions.lower_bound(first); each != position_.partitions.end() && each->first < after;
         ++each) {
      append_place(each->first, each->second, page);
    }
    changes_[fmt::format("{}{}:{}", page_prefix, first.topic, number)] = page + '}';
    moved = recent_.lower_bound(after);
  }
  // A few stay, for those who see only the head.
  constexpr size_t staying = 4;
  recent_.erase(std::next(recent_.begin(), staying), recent_.end());
}

std::string PositionWriter::head() const {
  std::string text = fmt::format(R"({{"v":{},"partitions":{{)", format_version);
  for (const TopicPartition& partition : recent_) append_place(partition, position_.partitions.at(partition), text);
  text += '}';
  const auto out = std::back_inserter(text);
  if (position_.chosen_at != 0) fmt::format_to(out, R"(,"chosen_at":{})", position_.chosen_at);
  if (position_.divided_into != 0) fmt::format_to(out, R"(,"divided_into":{})", position_.divided_into);
  if (!position_.streams.sequences.empty()) {
    text += R"(,"streams":[)";
    for (const auto& [stream, sequence] : position_.streams.sequences)
      fmt::format_to(out, "[{},{}],", stream, sequence);
    text.back() = ']';
  }
  if (const auto& open = position_.streams.open) {
    fmt::format_to(out, R"(,"open":{{"stream":{},"time":{},"ends_part":{},"next_topic":{}}})", open->stream, open->time,
                   open->ends_part, json_string(open->next_topic));
  }
  return text + '}';
}

}  // namespace millrace
