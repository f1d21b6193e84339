#include "node/node_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "config/binder.h"
#include "config/hocon/parser.h"
#include "config/hocon/substitution.h"
#include "config/job_limits.h"
#include "config/reference.h"
#include "config/words.h"
#include "model/failure.h"
#include "model/file.h"
#include "node/cluster/cluster_options.h"
#include "node/definitions/confinement.h"
#include "node/usable_memory.h"
#include "node/watch/node_watch.h"

namespace millrace {
namespace {

std::vector<Option> own_options() {
  return {
      {.name = "id",
       .help = "The node's name: up to 64 letters, digits, `.`, `-` and `_`. The default is the host's name."},
      {.name = "listen",
       .fallback = "127.0.0.1:7070",
       .help =
           "Where the API, the console and the metrics are served. Beyond loopback it needs `tls` or `behind_proxy`."},
      {.name = "state_dir",
       .type = OptionType::path,
       .help = "The node's state. The default is `state` beside this file."},
      {.name = "token_file",
       .type = OptionType::path,
       .help =
           "Holds the token that the API and the console ask for. Unset, the node makes `token` in its state folder."},
      {.name = "tls.cert_file", .type = OptionType::path, .help = "Serve HTTPS with this PEM certificate."},
      {.name = "tls.key_file", .type = OptionType::path, .help = "The certificate's key, unencrypted."},
      {.name = "behind_proxy",
       .type = OptionType::boolean,
       .fallback = "false",
       .help = "A proxy provides TLS, so `listen` may go beyond loopback without it."},
      {.name = "memory",
       .type = OptionType::size,
       .help = "The memory that all jobs share. The default is half of the machine's, or of its cgroup's limit.",
       .least = int64_t{8} << 20},
  };
}

std::string host_name() {
  std::array<char, 65> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// Those of `node { ... }`, and dotted keys such as `node.listen`.
std::vector<HoconField> node_fields(const Substituted& file, const JobOrigin& origin) {
  std::vector<HoconField> fields;
  for (HoconField field : file.root->fields) {
    if (field.key == "node" && field.value->kind == HoconKind::object) {
      fields.insert(fields.end(), field.value->fields.begin(), field.value->fields.end());
    } else if (is_under(field.key, "node")) {
      field.key.erase(0, field.key.find('.') + 1);
      fields.push_back(std::move(field));
    } else if (!file.used_keys.contains(field.key)) {
      const bool is_a_job = is_plugin_section(field.key) || field.key == "env";
      origin.reject(
          field.line, field.shown_key() + " does not belong at the top of a node's file",
          is_a_job ? "send jobs to a running node with `millrace job apply`" : "put options into node { ... }");
    }
  }
  return fields;
}

NodeFile read_node(const Settings& options, const std::filesystem::path& folder) {
  NodeFile node{.id = options.has("id") ? options.text("id") : host_name(),
                .listen = {options.text("listen"), options.path("tls.cert_file"), options.path("tls.key_file"),
                           options.boolean("behind_proxy")},
                .state_dir = options.has("state_dir") ? options.path("state_dir") : folder / "state",
                .memory = options.has("memory") ? static_cast<size_t>(options.integer("memory")) : usable_memory() / 2,
                .options = options};
  node.token_file = options.has("token_file") ? options.path("token_file") : node.state_dir / "token";
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; };
  if (node.id.empty() || node.id.size() > 64 || !std::ranges::all_of(node.id, is_plain))
    options.reject("id", "the node's id is not 1 to 64 letters, digits, '.', '-' and '_'", "set one such as id = a");
  if (node.listen.cert_file.empty() != node.listen.key_file.empty())
    options.reject("tls.cert_file", "'tls.cert_file' and 'tls.key_file' go together", "set both");
  try {
    checked_address(node.listen);
  } catch (const Failure& failure) {
    options.reject("listen", failure.cause(), failure.remedy());
  }
  node.clustered = is_clustered(options);
  return node;
}

}  // namespace

const BlockDeclaration& node_declaration() {
  static const BlockDeclaration declaration{.name = "node",
                                            .help = "The one block of a node's file.",
                                            .options = joined({
                                                own_options(),
                                                confinement_options(),
                                                cluster_options(),
                                                watch_options(),
                                            })};
  return declaration;
}

std::string node_reference() {
  return reference_section("`node`", node_declaration().help, node_declaration().options);
}

NodeFile load_node_file(const std::filesystem::path& path) {
  const JobOrigin origin{.name = path.string(), .folder = std::filesystem::absolute(path).parent_path()};
  std::string text;
  try {
    text = read_text_file(path, most_job_file_bytes);
  } catch (const Failure& failure) {
    throw Failure(Fault::usage, failure.cause(), "check the node file's path and permissions");
  }
  HoconTree tree;
  const Substituted file = substitute(parse_hocon(text, origin, tree), Variables({}), origin, tree);
  const BlockRules rules("node", node_declaration().options);
  NodeFile node = read_node(Binder(origin, {rules}).bind(rules, node_fields(file, origin), 1), origin.folder);
  node.path = std::filesystem::absolute(path);
  return node;
}

}  // namespace millrace
