#include "node/definitions/definitions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "config/hocon/deferred.h"
#include "config/job_limits.h"
#include "config/words.h"
#include "connectors/job.h"
#include "node/definitions/data_sources.h"
#include "node/definitions/document_json.h"
#include "node/definitions/kept_secrets.h"
#include "node/definitions/server_access.h"

namespace millrace {
namespace {

/// What the sealed secrets are bound to.
std::string context_of(const JobDefinition& definition) {
  return definition.name + '/' + definition.text;
}

JobDocument parse_stored(const std::string& text, const JobOrigin& origin) {
  JobDocument document = parse_document(text, {}, origin, job_grammar());
  // The printer puts no variable of a topic in quotes, unless it has a default.
  for (DocumentBlock* block : document.blocks()) settle_quoted_variables(*block, [](std::string_view) { return true; });
  return document;
}

/// Gives the job its name, if only its file has.
std::string settle_name(JobDocument& document, const std::string& file_name, const JobOrigin& origin) {
  const DocumentOption* set = document.env.find("job.name");
  const LineNumber line = set == nullptr ? 1 : set->line;
  if (set == nullptr && file_name.empty()) origin.reject(line, "the job has no name", "set job.name in env");
  std::string name = set == nullptr ? std::filesystem::path(file_name).stem().string() : set->text;
  if (set != nullptr && has_deferred(name)) {
    origin.reject(line, "a node takes no job's name from its environment", "write the name, or pass it with -i");
  }
  try {
    require_name("job", name);
  } catch (const Failure& failure) {
    throw failure.at(origin.place(line));
  }
  document.env.set("job.name", name, line);
  return name;
}

/// A few names of variables, and some defaults, have no spelling in a job file.
void require_faithful(const std::string& text, JobDocument& document, const JobOrigin& origin) {
  std::optional<JobDocument> reread;
  try {
    reread = parse_stored(text, origin);
  } catch (const Failure&) {
    reread.reset();
  }
  if (reread == document) return;
  LineNumber line = 1;
  for (DocumentBlock* block : document.blocks()) {
    block->for_each_option([&](const DocumentOption& set) {
      if (line == 1 && has_deferred(set.text) && set.text != kept_secret()) line = set.line;
    });
  }
  origin.reject(line, "a node cannot keep a variable or a name as it is written here or further on",
                "name no variable after a section or a table's placeholder, and keep braces out of its default");
}

}  // namespace

class Definitions::Parts {
 public:
  Parts(const NodeFile& node, Records& records) : custody(node), sources(custody, records) {}

  [[nodiscard]] JobOrigin origin_of(const JobDefinition& definition) const {
    return custody.confinement().origin(definition.name + ".conf");
  }

  /// With its secrets in it.
  [[nodiscard]] JobDocument opened(const JobDefinition& definition) const {
    const JobOrigin origin = origin_of(definition);
    JobDocument document = parse_stored(definition.text, origin);
    if (custody.clustered()) Custody::refuse_kept_secrets(document.blocks(), origin);
    Custody::put_secrets(document.blocks(), custody.open(definition.sealed, context_of(definition)));
    return document;
  }

  [[nodiscard]] JobDefinition accept_text(const Json& submission, const Lookup& lookup) const {
    const std::string file_name = submission.value("file_name", "");
    const JobOrigin origin = custody.confinement().origin(file_name.empty() ? "text" : file_name);
    std::string_view text = submission.at("text").get_ref<const std::string&>();
    if (text.starts_with("\uFEFF")) text.remove_prefix(3);
    if (text.size() > most_job_file_bytes) require_room("job", text.size());
    JobDocument document =
        parse_document(text, submission.value("variables", std::vector<std::string>()), origin, job_grammar());
    return accept(document, file_name, {}, origin, lookup);
  }

  [[nodiscard]] JobDefinition accept_json(const Json& submitted, const Lookup& lookup) const {
    const JobOrigin origin = custody.confinement().origin(std::string(JsonBlocks::origin_name));
    Connections connections;
    const auto options_of = [&](const Json& block, const BlockDeclaration& plugin, LineNumber line) {
      return sources.options_of(block, plugin, connections[line]);
    };
    JsonBlocks json;
    JobDefinition definition;
    json.naming_blocks([&] {
      JobDocument document = read_document(json.document(submitted, options_of), origin, job_grammar());
      definition = accept(document, {}, connections, origin, lookup);
    });
    return definition;
  }

  [[nodiscard]] bool has_secrets(const JobDefinition& definition, const Custody::Secrets& secrets) const {
    try {
      return custody.open(definition.sealed, context_of(definition)) == secrets;
    } catch (const Failure&) {
      // Giving the secrets again is the way out of a lost key.
      return false;
    }
  }

  Custody custody;
  DataSources sources;

 private:
  /// The data sources that blocks name, by each block's line.
  using Connections = std::map<LineNumber, std::optional<DocumentBlock>>;

  void restore_secrets(JobDocument& document, const Connections& connections,
                       const std::optional<JobDefinition>& stored, const JobOrigin& origin) const {
    std::optional<JobDocument> earlier;
    const auto restore = [&](std::span<DocumentBlock> blocks, const auto& section_of) {
      const auto holders = [&]() -> std::vector<DocumentBlock> {
        if (stored && !earlier) earlier = opened(*stored);
        return earlier ? section_of(*earlier) : std::vector<DocumentBlock>();
      };
      for (size_t i = 0; i < blocks.size(); ++i) {
        const auto saved = connections.find(blocks[i].line);
        const bool connected = saved != connections.end() && saved->second;
        restore_kept_secrets(
            blocks[i], {.connection = connected ? &*saved->second : nullptr, .stored = holders, .index = i}, origin);
      }
    };
    restore({&document.source, 1}, [](const JobDocument& job) { return std::vector{job.source}; });
    restore(document.transforms, [](const JobDocument& job) { return job.transforms; });
    restore(document.sinks, [](const JobDocument& job) { return job.sinks; });
  }

  [[nodiscard]] JobDefinition accept(JobDocument& document, const std::string& file_name,
                                     const Connections& connections, const JobOrigin& origin,
                                     const Lookup& lookup) const {
    JobDefinition definition{.name = settle_name(document, file_name, origin)};
    const std::optional<JobDefinition> stored = lookup(definition.name);
    custody.tidy(document.blocks(), origin);
    restore_secrets(document, connections, stored, origin);

    JobDocument resolved = document;
    const Custody::Secrets secrets = custody.take_secrets(document.blocks(), origin);
    definition.text = document_text(document, custody.column_names());
    size_t bytes = json_text(definition.text).size();
    // Base64 takes a third more.
    for (const std::string& secret : secrets) bytes += 2 * (secret.size() + 2);
    require_room("job", bytes);
    if (custody.resolve_for_a_check(resolved.blocks(), origin, !stored)) {
      const Job job(job_of(resolved, origin, job_grammar()));
    }
    require_faithful(definition.text, document, origin);

    if (stored && stored->text == definition.text && has_secrets(*stored, secrets)) return *stored;
    definition.sealed = custody.seal(secrets, context_of(definition));
    return definition;
  }
};

Definitions::Definitions(const NodeFile& node, Records& records) : parts_(std::make_unique<Parts>(node, records)) {}

Definitions::~Definitions() = default;

JobDefinition Definitions::accept(const Json& submission, const Lookup& stored) const {
  if (submission.contains("text") == submission.contains("document")) {
    throw Failure(Fault::usage, "a job is sent as either 'text' or 'document'", "send one of the two");
  }
  return submission.contains("text") ? parts_->accept_text(submission, stored)
                                     : parts_->accept_json(submission["document"], stored);
}

JobFile Definitions::load(const JobDefinition& definition) const {
  const JobOrigin origin = parts_->origin_of(definition);
  JobDocument document = parts_->opened(definition);
  parts_->custody.resolve(document.blocks(), origin);
  return job_of(document, origin, job_grammar());
}

Json Definitions::document(const JobDefinition& definition) const {
  return document_json(parse_stored(definition.text, parts_->origin_of(definition)));
}

bool Definitions::same_but_for_limits(const JobDefinition& left, const JobDefinition& right) const {
  if (left == right) return true;
  const auto unlimited = [&](const JobDefinition& definition) {
    JobDocument document = parts_->opened(definition);
    std::erase_if(document.env.options, [](const auto& set) { return is_under(set.option->name, "read_limit"); });
    return document;
  };
  try {
    return unlimited(left) == unlimited(right);
  } catch (const Failure&) {
    // Secrets that cannot be opened cannot be shown to be the same.
    return false;
  }
}

const DataSources& Definitions::data_sources() const {
  return parts_->sources;
}

const Confinement& Definitions::confinement() const {
  return parts_->custody.confinement();
}

ServerBlock Definitions::server(const Json& block, std::string_view side,
                                const std::optional<JobDefinition>& job) const {
  const BlockDeclaration& plugin = plugin_of(block, side);
  if (server_kind_of(plugin).empty()) {
    throw Failure(Fault::usage, fmt::format("{} has no server to ask", plugin.name), "choose another block");
  }
  std::optional<DocumentBlock> saved;
  const Json all = parts_->sources.options_of(block, plugin, saved);
  Json options = Json::object();
  for (const auto& [name, value] : all.items()) {
    if (is_access_option(name)) options[name] = value;
  }
  const auto holders = [&]() -> std::vector<DocumentBlock> {
    if (!job) return {};
    JobDocument stored = parts_->opened(*job);
    return side == "source" ? std::vector{stored.source} : stored.sinks;
  };
  const Custody& custody = parts_->custody;
  const BlockDeclaration& declaration = access_declaration(plugin);
  const JobOrigin origin = custody.confinement().origin(std::string(side));
  JsonBlocks json;
  DocumentBlock access = read_block(declaration, json.block(options, declaration, 0), origin);
  custody.tidy(std::array{&access}, origin);
  restore_kept_secrets(access, {.connection = saved ? &*saved : nullptr, .stored = holders}, origin);
  custody.resolve(std::array{&access}, origin);
  return {declaration, settings_of(access, origin)};
}

}  // namespace millrace
