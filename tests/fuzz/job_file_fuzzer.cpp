// HOCON, through substitution and options to a job and its transforms. Nothing is opened or run.
// Input: a job file, then an argument of -i.

#include <cstdlib>

#include "codecs/messages/readers.h"
#include "config/job_file.h"
#include "connectors/job.h"
#include "tests/fuzz/support/fuzzing.h"
#include "tests/fuzz/support/rows.h"
#include "tests/fuzz/support/server.h"
#include "transforms/transformer.h"

namespace millrace {
namespace {

void transform_a_record(const TransformRules& rules) {
  static const ExactCopy record(
      R"({"database":"d","table":"t","type":"UPDATE","pkNames":["id"],"mysqlType":{"id":"int","a":"text","x":"json"},)"
      R"("data":[{"id":"1","a":"new","x":"{\"k\":[1,{\"m\":2}]}"}],"old":[{"a":null}]})",
      simd_padding);
  static const DecoderPtr reader = make_canal_reader({}, {});
  Transformer transformer(rules);
  Report report;
  succeeds([&] { transformer.check({&table_of_every_type(), 1}, Evidence::all_tables, report); });
  const Message message{.topic = "d.t", .value = record.view()};
  ChangeList list;
  reader->decode(message, {}, list);
  transformer.apply(list);
  for (const Change& change : list.changes) write_change(change, 0);
}

}  // namespace

void fuzz(FuzzInput& input) {
  // A finding must not depend on who runs it.
  clearenv();
  const MemoryFile file(input.piece());
  std::vector<std::string> variables{"MYSQL_PASSWORD=example"};
  if (!input.at_end()) variables.emplace_back(input.piece());
  std::optional<Job> job;
  try {
    job.emplace(load_job_file(file.path(), variables, job_grammar()));
  } catch (const Failure& failure) {
    require(failure.fault() == Fault::usage, "a mistake in a job file is one of usage", failure.cause());
    return;
  }
  if (const TransformRules& rules = job->lanes().front().transforms; !rules.empty()) transform_a_record(rules);
}

}  // namespace millrace
