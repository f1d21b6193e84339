#include "node/definitions/confinement.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "config/hocon/deferred.h"
#include "config/hocon/variables.h"
#include "config/words.h"
#include "model/text.h"
#include "node/definitions/secrets.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void out_of_reach(const DocumentOption& set, const JobOrigin& origin, std::string cause,
                               std::string remedy) {
  throw OutOfReach(Failure(Fault::usage, std::move(cause), std::move(remedy)).at(origin.place(set.line)));
}

std::vector<fs::path> allowed_folders(const NodeFile& node) {
  std::vector<fs::path> folders;
  for (const std::string& folder : node.options.list("allow.paths")) {
    if (folder.empty()) node.options.reject("allow.paths", "'allow.paths' has an empty entry", "name a folder");
    folders.push_back((node.path.parent_path() / folder).lexically_normal());
  }
  return folders;
}

void add_files_of(const Settings& settings, const std::vector<Option>& declared, std::vector<fs::path>& files) {
  for (const Option& option : declared) {
    if (option.type == OptionType::path && settings.has(option.name)) files.push_back(settings.path(option.name));
    if (option.type != OptionType::blocks) continue;
    for (const Settings& inner : settings.blocks(option.name)) add_files_of(inner, option.members, files);
  }
}

std::vector<fs::path> own_files(const NodeFile& node, bool with_authorities) {
  // /proc has the process's environment and its open files.
  std::vector<fs::path> files = {node.path, fs::absolute(node.state_dir), "/proc"};
  std::vector<Option> declared = node_declaration().options;
  if (!with_authorities) std::erase_if(declared, [](const Option& option) { return option.name.ends_with("ca_file"); });
  add_files_of(node.options, declared, files);
  return files;
}

bool is_kafka_property(const DocumentOption& set) {
  return set.option->name == "kafka.config";
}

bool names_a_file(const DocumentOption& set) {
  if (set.text.empty()) return false;
  if (!is_kafka_property(set)) return set.option->type == OptionType::path;
  if (set.key.ends_with(".ca.location") && set.text == "probe") return false;
  return std::ranges::any_of(std::array{".location", ".file", ".path", ".paths"},
                             [&](std::string_view ending) { return set.key.ends_with(ending); });
}

/// What would act with the node's own rights, or open something that is neither a file nor a server.
void refuse_side_doors(const DocumentOption& set, const JobOrigin& origin) {
  const std::string value = lower_case(set.text);
  const bool is_url = set.option->name == "metalake_url" || (is_kafka_property(set) && set.key.ends_with(".url"));
  if (is_url && !value.starts_with("http://") && !value.starts_with("https://")) {
    origin.reject(set.line, fmt::format("'{}' is not a web address", set.name()), "start it with http:// or https://");
  }
  if (!is_kafka_property(set)) return;
  if (is_under(set.key, "sasl.kerberos") ||
      (set.key.starts_with("sasl.mechanism") && value.find("gssapi") != std::string::npos)) {
    origin.reject(set.line, "a node refuses Kerberos, since the Kafka client would run a shell command for it",
                  "log in with SCRAM, OAuth or a certificate, or start this job with `millrace run`");
  }
  if (set.key == "sasl.oauthbearer.metadata.authentication.type" && value != "none") {
    origin.reject(set.line, "a job on a node cannot log in as the node's machine",
                  "give the job a client id and a secret, or start it with `millrace run`");
  }
}

}  // namespace

std::vector<Option> confinement_options() {
  return {
      {.name = "allow.env",
       .type = OptionType::list,
       .help = "The environment variables that jobs may use. `JOB_*` allows all that start so. See "
               "[Security](security.md)."},
      {.name = "allow.paths",
       .type = OptionType::list,
       .help = "The folders in which jobs may read and write files. A job's relative paths start at the first."},
      {.name = "key_file",
       .type = OptionType::path,
       .help = "The key that encrypts stored secrets: 32 characters or more. Unset, the node makes the file `key` in "
               "its state folder."},
  };
}

bool names_an_output(const DocumentOption& set) {
  return set.option->type == OptionType::path && set.option->name == "path";
}

Confinement::Confinement(const NodeFile& node)
    : variables_(node.options.list("allow.env")),
      readable_(allowed_folders(node), own_files(node, false)),
      writable_(allowed_folders(node), own_files(node, true)) {}

bool Confinement::allows_variable(std::string_view name) const {
  return std::ranges::any_of(variables_, [&](std::string_view allowed) {
    return allowed.ends_with('*') ? name.starts_with(allowed.substr(0, allowed.size() - 1)) : name == allowed;
  });
}

JobOrigin Confinement::origin(std::string name) const {
  return {.name = std::move(name), .folder = folders().empty() ? fs::path() : folders().front()};
}

bool Confinement::resolve(DocumentOption& set, const JobOrigin& origin) const {
  if (has_deferred(set.text)) {
    const std::optional<std::string> text = filled(set.text, set, origin);
    if (!text) return false;
    set.text = *text;
  }
  std::vector<std::string> items;
  for (const std::string& item : set.items) {
    if (std::optional<std::string> text = filled(item, set, origin)) items.push_back(*std::move(text));
  }
  set.items = std::move(items);
  refuse_side_doors(set, origin);
  if (!names_a_file(set)) return true;
  check_path(set, origin);
  // librdkafka would start at the working folder.
  if (is_kafka_property(set)) set.text = origin.folder / set.text;
  return true;
}

std::optional<std::string> Confinement::filled(std::string_view text, const DocumentOption& set,
                                               const JobOrigin& origin) const {
  std::optional<std::string> whole;
  if (text.empty()) whole.emplace();
  for (const TextPiece& piece : pieces_of(text)) {
    std::optional<std::string> value = piece.text;
    if (piece.kind != TextPiece::Kind::literal) {
      // Amid a literal secret, what looks like a name may be a piece of the secret.
      const auto name = [&] { return holds_secret(set) && !lone_variable(set.text) ? "..." : piece.text; };
      if (!allows_variable(piece.text)) {
        out_of_reach(set, origin, fmt::format("'{}' needs ${{{}}}, which the node does not allow", set.name(), name()),
                     fmt::format(R"(add allow.env = ["{0}"] to the node's file, or pass -i {0}=VALUE)", name()));
      }
      value = from_environment(piece.text);
      if (piece.fallback && value.value_or("").empty()) value = filled(*piece.fallback, set, origin);
      if (!value && piece.kind != TextPiece::Kind::optional) {
        out_of_reach(set, origin, fmt::format("'{}' needs ${{{}}}, which has no value on the node", set.name(), name()),
                     fmt::format("set {0} in the node's environment, or pass -i {0}=VALUE", name()));
      }
    }
    if (value) whole = std::move(whole).value_or("") + *value;
  }
  return whole;
}

void Confinement::check_path(const DocumentOption& set, const JobOrigin& origin) const {
  if (folders().empty()) {
    out_of_reach(set, origin, fmt::format("'{}' names a file, and the node allows jobs none", set.name()),
                 R"(add allow.paths = ["FOLDER"] to the node's file)");
  }
  const PathFence::Verdict verdict = (names_an_output(set) ? writable_ : readable_).judge(origin.folder / set.text);
  if (verdict == PathFence::Verdict::outside) {
    out_of_reach(set, origin, fmt::format("'{}' leads out of the folders that the node allows", set.name()),
                 fmt::format("name a file in {}, or add its folder to allow.paths in the node's file",
                             folders().front().string()));
  }
  if (verdict == PathFence::Verdict::reserved) {
    out_of_reach(set, origin, fmt::format("'{}' leads to the node's own files, which no job may use", set.name()),
                 "name another file");
  }
}

void Confinement::require_file(const DocumentOption& set, const JobOrigin& origin) {
  std::error_code unreadable;
  if (!names_a_file(set) || names_an_output(set) || fs::exists(origin.folder / set.text, unreadable)) return;
  out_of_reach(set, origin, fmt::format("the file of '{}' is missing on the node", set.name()),
               "put it on every node that should run the job");
}

}  // namespace millrace
