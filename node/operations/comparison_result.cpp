#include "node/operations/comparison_result.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/text.h"

namespace millrace {
namespace {

constexpr size_t few_keys = 10;

size_t size_of(const ComparisonResult& result) {
  return result.json.size() + result.text.size();
}

size_t table_count(const std::vector<SinkVerdicts>& sinks) {
  size_t count = 0;
  for (const SinkVerdicts& sink : sinks) count += sink.tables.size();
  return count;
}

void for_tables(std::vector<SinkVerdicts>& sinks, const auto& edit) {
  for (SinkVerdicts& sink : sinks) std::ranges::for_each(sink.tables, edit);
}

void limit_keys(std::vector<SinkVerdicts>& sinks, size_t most) {
  for_tables(sinks, [&](TableVerdict& table) { table.listed.resize(std::min(most, table.listed.size())); });
}

/// A server's error may quote a row.
void drop_values(std::vector<SinkVerdicts>& sinks) {
  limit_keys(sinks, 0);
  for_tables(sinks, [](TableVerdict& table) {
    for (std::string* reason : {&table.obstacle, &table.unmendable}) {
      if (!reason->empty()) *reason = "a cluster does not keep the reason; compare again to see it";
    }
  });
}

void keep_worse_half(SinkVerdicts& sink) {
  std::ranges::stable_sort(sink.tables, std::greater(), &TableVerdict::agreement);
  sink.tables.resize((sink.tables.size() + 1) / 2);
}

}  // namespace

std::string ComparisonOutcome::state() const {
  return std::string(failure || !verdicts ? "failed" : name_of(worst_of(*verdicts)));
}

ComparisonResult ComparisonOutcome::whole() const {
  if (!verdicts) return {.text = told};
  return {verdicts_json(job, *verdicts), verdicts_text(*verdicts) + told};
}

ComparisonResult ComparisonOutcome::for_records(bool may_hold_values) const {
  if (!verdicts) return whole();
  const ComparisonResult all = whole();
  ComparisonOutcome cut = *this;
  if (const size_t most = most_stored_bytes / 4; told.size() > most)
    cut.told = "...\n" + told.substr(told.find('\n', told.size() - most) + 1);
  std::vector<SinkVerdicts>& sinks = *cut.verdicts;
  if (!may_hold_values) drop_values(sinks);
  ComparisonResult result = cut.whole();
  for (const size_t keys : {few_keys, size_t{0}}) {
    if (size_of(result) <= most_stored_bytes) break;
    limit_keys(sinks, keys);
    result = cut.whole();
  }
  while (size_of(result) > most_stored_bytes && table_count(sinks) > sinks.size()) {
    std::ranges::for_each(sinks, keep_worse_half);
    result = cut.whole();
  }
  if (size_of(result) > most_stored_bytes) result = {};
  if (const size_t shown = result.json.empty() ? 0 : table_count(sinks); shown < table_count(*verdicts))
    result.text += fmt::format("This is of the worst {} of {}.\n", shown, counted(table_count(*verdicts), "table"));
  result.abridged = result.json != all.json || result.text != all.text;
  return result;
}

Failure without_values(const Failure& failure, const std::string& node) {
  if (failure.fault() == Fault::usage || failure.fault() == Fault::transient) return failure;
  return {failure.fault(), "it failed, and a cluster does not keep the cause, which may quote a row",
          fmt::format("read it in the log of the node {}", node)};
}

}  // namespace millrace
