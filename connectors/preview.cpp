#include "connectors/preview.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "codecs/formats/format.h"
#include "connectors/job.h"
#include "connectors/kafka/kafka_sink.h"
#include "connectors/kafka/mapped_records.h"
#include "connectors/mysql/jdbc_sink.h"
#include "connectors/mysql/target/target_config.h"
#include "state/queue_decoder.h"

namespace millrace {
namespace {

constexpr size_t longest_shown = size_t{64} << 10;

std::string sentence_of(const Failure& failure) {
  return failure.remedy().empty() ? failure.cause() : fmt::format("{}; {}", failure.cause(), failure.remedy());
}

/// The topic of each table's first record.
std::map<const Table*, std::string> topics_in(const Batch& batch) {
  std::map<const Table*, std::string> topics;
  std::string_view topic;
  for (MappedBytes bytes(batch.encoded.view()); !bytes.empty();) {
    const MappedRecord record = bytes.take_record();
    if (!record.topic.empty()) topic = record.topic;
    topics.try_emplace(record.frame.table, topic);
  }
  return topics;
}

class Previewer {
 public:
  Previewer(const Job& job, const Batch& sample) : sample_(&sample) {
    for (const Job::Lane& lane : job.lanes()) {
      lanes_.push_back({&lane, Transformer(lane.transforms), lane.sink->make_mapper()});
    }
  }

  PreviewedChange of(const Change& change) {
    PreviewedChange shown = about(change.ordinal);
    shown.table = change.table->name;
    shown.operation = name_of(change.operation);
    try {
      shown.row = source_row(change);
      for (Lane& lane : lanes_) add_mapped(lane, change, shown.mapped);
    } catch (const Failure& failure) {
      shown.error = sentence_of(failure);
    }
    return shown;
  }

  [[nodiscard]] PreviewedChange of(const Rejection& rejection) const {
    PreviewedChange shown = about(rejection.ordinal());
    shown.table = sample_->run_with(rejection.ordinal()).decoder->table_name();
    shown.error = sentence_of(rejection.failure);
    return shown;
  }

 private:
  struct Lane {
    const Job::Lane* lane;
    Transformer transformer;
    std::unique_ptr<Mapper> mapper;
  };

  [[nodiscard]] PreviewedChange about(uint64_t ordinal) const {
    const Run& run = sample_->run_with(ordinal);
    DeadLetter letter;
    if (const QueueDecoder* queue = QueueDecoder::of(run)) {
      queue->describe(sample_->raw.view().substr(run.offset, run.size), run.size <= longest_shown, letter);
    }
    return {.position = letter.position, .record = letter.record};
  }

  std::string source_row(Change change) {
    ChangeList owner;
    const auto hider = std::ranges::find_if(lanes_, [](const Lane& lane) { return lane.transformer.hides_columns(); });
    return hider == lanes_.end() || hider->transformer.conceal(change, owner) ? row_of(change) : "";
  }

  static void add_mapped(Lane& lane, const Change& change, std::vector<MappedChange>& mapped) {
    Batch trial;
    trial.decoded.changes = {change};
    lane.transformer.apply(trial.decoded);
    const std::vector<Change> results = trial.decoded.changes;
    lane.mapper->map(trial);
    const bool has_topics = lane.lane->plugin == &kafka_sink_plugin();
    std::map<const Table*, std::string> topics = has_topics ? topics_in(trial) : decltype(topics)();
    const TargetConfig* target = target_config_of(*lane.lane->sink);
    for (Change result : results) {
      std::shared_ptr<Table> named;
      if (target != nullptr) {
        named = std::make_shared<Table>(*result.table);
        named->name = target->names.of(named->name);
        for (Column& column : named->columns) column.name = target->names.of_column(column.name);
        result.table = named.get();
      }
      mapped.push_back({.sink = lane.lane->name,
                        .table = has_topics ? topics[result.table] : result.table->name.dotted(),
                        .operation = std::string(name_of(result.operation)),
                        .row = row_of(result)});
    }
  }

  static std::string row_of(const Change& change) {
    if (is_statement(change.operation)) return {};
    Buffer row;
    make_encoder(Format::json, Metadata::in_headers)->encode(change, 0, row);
    if (row.size() > longest_shown) return fmt::format(R"({{"...":"{} bytes, too many to show"}})", row.size());
    return std::string(row.view());
  }

  const Batch* sample_;
  std::vector<Lane> lanes_;
};

/// A place in line: the first change of every table comes before any table's second.
struct Candidate {
  size_t turn = 0;
  const Change* change = nullptr;
  const Rejection* rejection = nullptr;
};

}  // namespace

std::vector<PreviewedChange> preview(const Job& job, const SampleRequest& request) {
  const SourceSample sample = sample_source(job, request);
  sample->decode();
  std::vector<Candidate> candidates;
  std::map<TableName, size_t> turns;
  for (const Change& change : sample->decoded.changes) {
    const bool wanted =
        request.wants(change.table->name) || (change.message != nullptr && change.message->topic == request.table);
    if (wanted && !is_statement(change.operation)) candidates.push_back({turns[change.table->name]++, &change});
  }
  for (const Rejection& rejection : sample->rejections) candidates.push_back({turns[{}]++, nullptr, &rejection});
  std::ranges::stable_sort(candidates, {}, &Candidate::turn);
  candidates.resize(std::min(candidates.size(), request.records));

  Previewer previewer(job, *sample);
  std::vector<PreviewedChange> shown;
  shown.reserve(candidates.size());
  for (const Candidate& each : candidates) {
    shown.push_back(each.change != nullptr ? previewer.of(*each.change) : previewer.of(*each.rejection));
  }
  return shown;
}

}  // namespace millrace
