#include "node/definitions/definitions.h"

#include <nlohmann/json.hpp>

#include "config/hocon/parser.h"
#include "config/job_text.h"
#include "connectors/job.h"

namespace millrace {

class Definitions::Parts {};

Definitions::Definitions(const NodeFile& /*node*/, Records& /*records*/) {}

Definitions::~Definitions() = default;

JobDefinition Definitions::accept(const Json& submission, const Lookup& /*stored*/) const {
  JobDefinition definition{.name = std::filesystem::path(submission.value("file_name", "job.conf")).stem(),
                           .text = submission.at("text")};
  definition.name = Job(load(definition)).file().name;
  return definition;
}

JobFile Definitions::load(const JobDefinition& definition) const {
  const JobOrigin origin{.name = definition.name + ".conf"};
  HoconTree tree;
  return read_job(substitute(parse_hocon(definition.text, origin, tree), Variables({}), origin, tree), origin,
                  definition.name, job_grammar());
}

Json Definitions::document(const JobDefinition& definition) const {
  return {{"env", {{"job.name", definition.name}}},
          {"source", {{"plugin", load(definition).source.declaration->name}, {"options", Json::object()}}},
          {"transforms", Json::array()},
          {"sinks", Json::array()}};
}

bool Definitions::same_but_for_limits(const JobDefinition& left, const JobDefinition& right) const {
  return left == right;
}

}  // namespace millrace
