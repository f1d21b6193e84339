#include "operations/verdicts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "codecs/formats/json_pieces.h"
#include "model/text.h"

namespace millrace {
namespace {

std::string_view name_of(Flaw flaw) {
  return std::to_array({"surplus", "different", "missing"}).at(static_cast<size_t>(flaw));
}

/// A JSON array of `spell`'s texts.
std::string array_of(const auto& items, const auto& spell) {
  return '[' + comma_joined(items, spell) + ']';
}

std::string headline(const TableVerdict& table) {
  std::vector<std::string> parts;
  const auto mention = [&](uint64_t count, std::string_view what) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, what));
  };
  if (table.agreement() != Agreement::not_compared && table.lacks.empty()) parts.push_back(counted(table.rows, "row"));
  mention(table.missing, "missing");
  mention(table.surplus, "surplus");
  mention(table.different, "different");
  mention(table.mended, "repaired");
  mention(table.remaining == table.flawed() && table.mended == 0 ? 0 : table.remaining, "left");
  mention(table.behind, "waiting for the job");
  constexpr auto words = std::to_array({"equal", "NOT COMPARED", "DIFFERS"});
  const bool repaired = table.agreement() == Agreement::equal && table.flawed() > 0;
  return fmt::format("{}: {}{}{}\n", table.name.dotted(),
                     repaired ? "equal now" : words.at(static_cast<size_t>(table.agreement())),
                     parts.empty() ? "" : "; ", fmt::join(parts, ", "));
}

std::string table_text(const TableVerdict& table) {
  std::string text = headline(table);
  for (const std::string& lack : table.lacks) text += fmt::format("  the target lacks {}\n", lack);
  uint64_t listed = 0;
  for (const FlawedRow& row : table.listed) {
    text += fmt::format("  {:9} {}{}\n", name_of(row.flaw), row.key,
                        row.copies > 1 ? fmt::format(" {} times", row.copies) : "");
    listed += row.copies;
  }
  if (listed < table.flawed()) text += fmt::format("  and {} more; --list N shows N\n", table.flawed() - listed);
  if (table.remaining > 0 && !table.unmendable.empty()) text += fmt::format("  not repaired: {}\n", table.unmendable);
  if (!table.obstacle.empty()) text += fmt::format("  not compared: {}\n", table.obstacle);
  for (const std::string& note : table.notes) text += fmt::format("  note: {}\n", note);
  return text;
}

/// Keys are JSON already, with numbers that a parser would round.
std::string table_json(const std::string& sink, const TableVerdict& table) {
  const auto row_json = [](const FlawedRow& row) {
    return fmt::format(R"({{"is":"{}","key":{},"copies":{}}})", name_of(row.flaw), row.key, row.copies);
  };
  const auto optional = [](const std::string& text) { return text.empty() ? "null" : json_string(text); };
  return fmt::format(
      R"({{"sink":{},"table":{},"sources":{},"result":"{}","rows":{},"behind":{},"missing":{},"surplus":{},)"
      R"("different":{},"repaired":{},"remaining":{},"keys":{},"lacks":{},"notes":{},"not_compared":{},)"
      R"("not_repaired":{}}})",
      json_string(sink), json_string(table.name.dotted()),
      array_of(table.sources, [](const TableName& name) { return json_string(name.dotted()); }),
      name_of(table.agreement()), table.rows, table.behind, table.missing, table.surplus, table.different, table.mended,
      table.remaining, array_of(table.listed, row_json), array_of(table.lacks, json_string),
      array_of(table.notes, json_string), optional(table.obstacle),
      optional(table.remaining > 0 ? table.unmendable : ""));
}

}  // namespace

std::string_view name_of(Agreement agreement) {
  return std::to_array({"equal", "not_compared", "differs"}).at(static_cast<size_t>(agreement));
}

Agreement worst_of(std::span<const SinkVerdicts> sinks) {
  Agreement worst = Agreement::equal;
  for (const SinkVerdicts& sink : sinks) {
    for (const TableVerdict& table : sink.tables) worst = std::max(worst, table.agreement());
  }
  return worst;
}

std::string verdicts_text(std::span<const SinkVerdicts> sinks) {
  std::string text;
  std::array<size_t, 3> counts{};
  uint64_t behind = 0;
  for (const SinkVerdicts& sink : sinks) {
    if (sinks.size() > 1) text += sink.sink + '\n';
    for (const TableVerdict& table : sink.tables) {
      text += table_text(table);
      behind += table.behind;
      ++counts.at(static_cast<size_t>(table.agreement()));
    }
  }
  const auto [equal, not_compared, differing] = counts;
  if (not_compared + differing == 0) {
    return text + fmt::format("The target equals the source{}.\n",
                              behind == 0 ? "" : fmt::format(" as of the job's position; rows that wait: {}", behind));
  }
  return text + fmt::format("Tables that differ: {}; not compared: {}; equal: {}.\n", differing, not_compared, equal);
}

std::string verdicts_json(const std::string& job, std::span<const SinkVerdicts> sinks) {
  std::vector<std::string> tables;
  for (const SinkVerdicts& sink : sinks) {
    for (const TableVerdict& table : sink.tables) tables.push_back(table_json(sink.sink, table));
  }
  return fmt::format("{{\"job\":{},\"result\":\"{}\",\"tables\":[\n{}\n]}}\n", json_string(job),
                     name_of(worst_of(sinks)), fmt::join(tables, ",\n"));
}

}  // namespace millrace
