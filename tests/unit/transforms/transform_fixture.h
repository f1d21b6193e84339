#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <optional>

#include "codecs/formats/format.h"
#include "codecs/messages/readers.h"
#include "codecs/messages/typed_cell.h"
#include "model/padded_copy.h"
#include "state/sifting_mapper.h"
#include "tests/unit/codecs/ddl/ddl_fixture.h"
#include "transforms/json/json_values.h"
#include "transforms/transform_options.h"

namespace millrace {

using Texts = std::vector<std::string>;

/// Runs the transforms of a job file. Changes come back as "operation database.table before after", or with their
/// statement, and a Failure as "stop: cause" or "unskippable: cause".
class TransformTest : public DdlTest {
 protected:
  /// Of the sink that `rest` adds, else of a Console.
  void use(const std::string& transforms, const std::string& source = "MySQL-CDC {}", const std::string& rest = "") {
    static const BlockDeclaration mysql{"MySQL-CDC"};
    static const BlockDeclaration kafka{.name = "Kafka", .options = {{.name = "format"}}};
    static const BlockDeclaration console{"Console"};
    const auto path = std::filesystem::path(testing::TempDir()) / ("transforms-" + std::to_string(getpid()) + ".conf");
    std::ofstream(path) << "source { " << source << " }\ntransform {\n" << transforms << "\n}\n" << rest;
    const std::shared_ptr<void> removal(nullptr, [&](void*) { std::filesystem::remove(path); });
    JobFile job = load_job_file(path, {}, {{&mysql, &kafka}, {&console}, transform_declarations()});
    job.sinks_cascade = sinks_cascade;
    transformer.emplace(read_transforms(job, job.sinks.front(), {}));
  }

  /// The cause from the line number on.
  std::string mistake(const std::string& transforms, const std::string& rest = "") {
    try {
      use(transforms, "MySQL-CDC { plugin_output = raw }", rest);
      return "accepted";
    } catch (const Failure& failure) {
      EXPECT_EQ(failure.fault(), Fault::usage);
      return failure.cause().substr(failure.cause().find(".conf:") + 6);
    }
  }

  TablePtr table(const std::string& name) { return make_table({"d", name}, *find(name)); }
  TablePtr made_from(const std::string& name) { return transformer->outlets_of(table(name)).at(0).table; }

  /// The images are JSON objects, or empty.
  Texts rows(const std::string& name, const std::string& before, const std::string& after) {
    list.clear();
    const TablePtr typed = table(name);
    list.owners.push_back(typed);
    const Operation operation = after.empty() ? Operation::remove : Operation::update;
    list.changes.push_back({.table = typed.get(),
                            .before = cells(*typed, before),
                            .after = cells(*typed, after),
                            .ordinal = 7,
                            .operation = before.empty() ? Operation::insert : operation});
    return applied();
  }

  Texts records(const DecoderPtr& reader, const std::string& value) {
    list.clear();
    message = {.topic = "d.topic", .value = copy_into(list.arena, value)};
    reader->decode(message, {.first_ordinal = 7}, list);
    return applied();
  }
  Texts canal(const std::string& value) { return records(make_canal_reader({}, {}), value); }
  Texts document(const std::string& value) { return records(make_json_reader({}, {}), value); }

  Texts statement(std::string sql) {
    list.clear();
    session.sql = std::move(sql);
    for (SchemaChange& change : follow_statement(session, dialect, catalog)) {
      const auto kept = std::make_shared<const SchemaChange>(std::move(change));
      list.owners.push_back(kept);
      list.changes.push_back(
          {.table = kept->table.get(), .sql = kept->sql, .operation = kept->operation, .statement = kept.get()});
    }
    return applied();
  }

  /// The findings that are no pass, as "fail: detail" or "warn: detail".
  Texts findings(const Texts& names, Evidence evidence = Evidence::all_tables) {
    std::vector<TablePtr> tables;
    for (const std::string& name : names) tables.push_back(table(name));
    Report report;
    transformer->check(tables, evidence, report);
    Texts all;
    for (const Finding& finding : report.findings()) {
      if (finding.verdict == Verdict::pass) continue;
      all.push_back((finding.verdict == Verdict::fail ? "fail: " : "warn: ") + finding.detail);
    }
    return all;
  }

  static std::string spelled(const Change& change) {
    std::string text = std::string(name_of(change.operation)) + ' ' + change.table->name.dotted();
    for (const Cell* row : {change.before, change.after}) {
      if (row == nullptr) continue;
      Buffer json;
      make_encoder(Format::json, Metadata::in_headers)->encode({.table = change.table, .after = row}, 0, json);
      text += ' ' + std::string(json.view());
    }
    return change.sql.empty() ? text : text + ' ' + std::string(change.sql);
  }

  bool sinks_cascade = false;
  std::optional<Transformer> transformer;
  ChangeList list;
  Message message{};
  /// The newest first change, before the transforms.
  Change original{};

 private:
  const Cell* cells(const Table& typed, const std::string& json) {
    if (json.empty()) return nullptr;
    ChangeList loose;
    const Message record{.topic = "t", .value = copy_into(list.arena, json)};
    std::swap(loose.arena, list.arena);
    make_json_reader({}, {})->decode(record, {}, loose);
    std::swap(loose.arena, list.arena);
    const std::vector<Column>& given = loose.changes.front().table->columns;
    Cell* const row = list.arena.allocate<Cell>(typed.columns.size());
    for (size_t i = 0; i < typed.columns.size(); ++i) {
      const auto found = std::ranges::find(given, typed.columns[i].name, &Column::name);
      row[i] = found == given.end() ? Cell{CellKind::absent}
                                    : typed_cell(loose.changes.front().after[found - given.begin()], *found,
                                                 typed.columns[i], list.arena);
    }
    return row;
  }

  Texts applied() {
    if (!list.changes.empty()) original = list.changes.front();
    try {
      transformer->apply(list);
    } catch (const Unskippable& failure) {
      return {"unskippable: " + failure.cause()};
    } catch (const Failure& failure) {
      EXPECT_TRUE(failure.rejects_a_change());
      return {"stop: " + failure.cause()};
    }
    Texts all;
    for (const Change& change : list.changes) all.push_back(spelled(change));
    return all;
  }
};

/// One text, which starts with `verdict` and has `part` in it.
inline auto only(const std::string& verdict, const std::string& part) {
  return testing::ElementsAre(testing::AllOf(testing::StartsWith(verdict), testing::HasSubstr(part)));
}

}  // namespace millrace
