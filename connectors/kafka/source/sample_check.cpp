#include "connectors/kafka/source/sample_check.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "codecs/formats/format.h"
#include "codecs/text/unicode.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr size_t most_shown = 8;
constexpr size_t longest_row = 400;

std::string place_of(const Batch& batch, uint64_t ordinal) {
  const Run& run = batch.run_with(ordinal);
  DeadLetter letter;
  QueueDecoder::of(run)->describe(batch.raw.view().substr(run.offset, run.size), false, letter);
  return letter.position;
}

class MappingShow {
 public:
  MappingShow(const TransformRules& transforms, Report& report) : transformer_(transforms), report_(report) {}

  /// Shows the first row that goes from each table to each other. Throws what a transform does.
  void add(const Batch& batch, const Change& change) {
    list_.clear();
    list_.changes.push_back(change);
    transformer_.apply(list_);
    if (change.statement != nullptr) return;
    const std::string from = change.table->name.dotted();
    const auto show = [&](const std::string& outcome) {
      report_.pass("mapping", fmt::format("{}: {} of {} {}", place_of(batch, change.ordinal), name_of(change.operation),
                                          from, outcome));
    };
    if (list_.changes.empty() && is_new(from, "")) show("is left out");
    for (const Change& mapped : list_.changes) {
      const std::string to = mapped.table->name.dotted();
      if (is_new(from, to)) show(fmt::format("becomes {} of {} {}", name_of(mapped.operation), to, row_text(mapped)));
    }
  }

 private:
  bool is_new(const std::string& from, const std::string& to) {
    return shown_.size() < most_shown && shown_.emplace(from, to).second;
  }

  std::string row_text(const Change& change) {
    Buffer row;
    encoder_->encode(change, false, row);
    return valid_utf8(row.view().substr(0, longest_row)) + (row.size() > longest_row ? "..." : "");
  }

  Transformer transformer_;
  Report& report_;
  std::unique_ptr<RecordEncoder> encoder_ = make_encoder(Format::json, Metadata::in_headers);
  ChangeList list_;
  std::set<std::pair<std::string, std::string>> shown_;
};

/// A table is left out where DDL, or a header that the sample has missed, may yet tell more of it.
std::vector<TablePtr> tables_in(const Batch& batch) {
  std::map<TableName, TablePtr> tables;
  for (const Change& change : batch.decoded.changes) {
    const Table& table = *change.table;
    const bool numbered = HeldRecord::in(batch.raw.view().substr(batch.run_with(change.ordinal).offset)).stream != 0;
    if (change.operation == Operation::ddl) {
      tables.try_emplace(table.name, nullptr);
    } else if (change.statement == nullptr && (table.definition || !numbered)) {
      tables.try_emplace(table.name, table.shared_from_this());
    }
  }
  std::vector<TablePtr> listed;
  for (const auto& [name, table] : tables) {
    if (table) listed.push_back(table);
  }
  return listed;
}

}  // namespace

std::vector<TablePtr> check_sample(Sample& sample, const TransformRules& transforms, Report& report) {
  Batch& batch = sample.batch;
  batch.decode();
  MappingShow mapping(transforms, report);
  for (const Change& change : batch.decoded.changes) {
    try {
      mapping.add(batch, change);
    } catch (const Failure& failure) {
      batch.rejections.push_back({failure.blaming(change.ordinal)});
    }
  }
  if (batch.rejections.empty()) {
    report.pass("sample", fmt::format("{} in {}", counted(batch.decoded.changes.size(), "change"),
                                      counted(batch.runs.size(), "record")));
  } else {
    const Rejection& first = batch.rejections.front();
    report.warn(
        "sample",
        fmt::format("{} in {}, such as at {}: {}", counted(batch.rejections.size(), "fault"),
                    counted(batch.runs.size(), "record"), place_of(batch, first.ordinal()), first.failure.cause()),
        first.failure.remedy());
  }
  return tables_in(batch);
}

}  // namespace millrace
