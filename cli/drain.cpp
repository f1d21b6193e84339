#include "cli/drain.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"

namespace millrace {

void drain_command(const DrainArguments& arguments) {
  if (arguments.id.empty() && arguments.node.url.find(',') != std::string::npos) {
    throw Failure(Fault::usage, "--node names several nodes", "give the id of the one to drain");
  }
  RemoteNode node(arguments.node);
  const Json session = node.get("/api/v1/session");
  if (session.at("clustered") == false) {
    throw Failure(Fault::usage, "a lone node has no other to hand its jobs to", "pause the jobs, or stop the node");
  }
  const std::string id = arguments.id.empty() ? session.at("node").get<std::string>() : arguments.id;
  const Json drained =
      node.call(arguments.undo ? "DELETE" : "POST", fmt::format("/api/v1/nodes/{}/drain", url_escaped(id)), nullptr);
  std::string left;
  for (const Json& unit : drained.at("units")) {
    const std::string part = unit.at("part");
    left += fmt::format("  {}{}\n", unit.at("job").get<std::string>(), part.empty() ? "" : ", part " + part);
  }
  if (arguments.json) {
    print_json(drained);
  } else if (arguments.undo) {
    print(fmt::format("{} takes jobs again\n", id));
  } else {
    print(fmt::format("{} is drained{}\n{}", id, left.empty() ? "" : ", but no other node has taken these:", left));
  }
}

}  // namespace millrace
