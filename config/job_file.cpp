#include "config/job_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "config/binder.h"
#include "config/env_block.h"
#include "config/hocon/parser.h"
#include "config/hocon/substitution.h"
#include "config/job_limits.h"
#include "config/job_text.h"
#include "config/wiring.h"
#include "config/words.h"
#include "model/failure.h"
#include "model/file.h"

namespace millrace {
namespace {

using Declarations = std::span<const BlockDeclaration* const>;

/// One of `source`, `transform` and `sink`.
struct Section {
  std::string_view name;
  Declarations plugins;
  std::span<const Option> shared_options;

  [[nodiscard]] const BlockDeclaration* find(std::string_view plugin) const {
    const auto found = std::ranges::find_if(
        plugins, [&](const BlockDeclaration* declaration) { return same_ignoring_case(declaration->name, plugin); });
    return found == plugins.end() ? nullptr : *found;
  }

  [[nodiscard]] BlockRules rules(const BlockDeclaration& plugin) const {
    return {fmt::format("the {} {}", plugin.name, name), plugin.options, shared_options};
  }
};

BlockRules env_rules() {
  return {"env", env_declaration().options};
}

JobFile job_of(const JobBlocks& blocks, std::string default_name) {
  const auto plugin = [](const JobBlocks::Block& block) {
    return PluginBlock{.declaration = block.declaration, .settings = Settings(block.bound)};
  };
  JobFile job{.name = std::move(default_name), .source = plugin(blocks.source)};
  std::ranges::transform(blocks.transforms, std::back_inserter(job.transforms), plugin);
  std::ranges::transform(blocks.sinks, std::back_inserter(job.sinks), plugin);
  check_wiring(job);
  apply_env(Settings(blocks.env.bound), job);
  job.foreign_options = blocks.foreign_options;
  return job;
}

/// Finds a job's blocks in a file's tree.
class JobReader {
 public:
  JobReader(JobOrigin origin, const JobGrammar& grammar)
      : sources_{.name = "source", .plugins = grammar.sources, .shared_options = source_wiring_options()},
        transforms_{.name = "transform", .plugins = grammar.transforms, .shared_options = transform_wiring_options()},
        sinks_{.name = "sink", .plugins = grammar.sinks, .shared_options = sink_wiring_options()},
        binder_(std::move(origin), all_rules()) {}

  JobBlocks read(const Substituted& file) {
    for (const HoconField& field : file.root->fields) {
      if (!is_plugin_section(field.key) && !take_env(field) && !file.used_keys.contains(field.key)) reject_stray(field);
    }
    JobBlocks job{.env = read_env(1), .source = read_source(*file.root)};
    for (const HoconField& block : blocks_of(*file.root, "transform")) {
      job.transforms.push_back(read_plugin(transforms_, block));
    }
    for (const HoconField& block : blocks_of(*file.root, "sink")) {
      if (job.sinks.size() == most_sinks) {
        origin().reject(block.line, fmt::format("a job has a limit of {} sinks", most_sinks), "split the job");
      }
      job.sinks.push_back(read_plugin(sinks_, block));
    }
    return finished(std::move(job));
  }

  JobBlocks make(const BlockDeclaration& source, std::span<const HoconField> options) {
    return finished(
        {.env = read_env(0),
         .source = {.declaration = &source, .bound = binder_.values_of(sources_.rules(source), options, 0)}});
  }

 private:
  [[nodiscard]] const JobOrigin& origin() const { return binder_.origin(); }

  [[nodiscard]] std::vector<BlockRules> all_rules() const {
    std::vector<BlockRules> all = {env_rules()};
    for (const Section& section : {sources_, transforms_, sinks_}) {
      for (const BlockDeclaration* plugin : section.plugins) all.push_back(section.rules(*plugin));
    }
    return all;
  }

  JobBlocks::Block read_env(LineNumber line) {
    return {.declaration = &env_declaration(), .bound = binder_.values_of(env_rules(), env_fields_, line)};
  }

  JobBlocks finished(JobBlocks job) {
    if (job.sinks.empty()) {
      HoconNode nothing{.kind = HoconKind::object};
      job.sinks.push_back(read_plugin(sinks_, {.key = "Console", .value = &nothing}));
    }
    job.foreign_options = binder_.foreign_options();
    return job;
  }

  /// Takes `env { ... }`, and dotted keys such as `env.job.name`.
  bool take_env(HoconField field) {
    if (field.key == "env") {
      require_block(field);
      env_fields_.insert(env_fields_.end(), field.value->fields.begin(), field.value->fields.end());
      return true;
    }
    if (!is_under(field.key, "env")) return false;
    field.key.erase(0, field.key.find('.') + 1);
    env_fields_.push_back(std::move(field));
    return true;
  }

  JobBlocks::Block read_source(const HoconNode& root) {
    const std::vector<HoconField> blocks = blocks_of(root, "source");
    if (blocks.empty()) {
      const HoconField* section = root.find("source");
      origin().reject(section == nullptr ? 1 : section->line, "the job has no source",
                      fmt::format("add source {{ NAME {{ ... }} }}, where NAME is {}", alternatives(names(sources_))));
    }
    if (blocks.size() > 1) {
      if (sources_.find(blocks[1].key) == nullptr) reject_plugin(sources_, blocks[1]);
      if (sources_.find(blocks[0].key) == nullptr) reject_plugin(sources_, blocks[0]);
      origin().reject(blocks[1].line, "a job has one source, and this is a second", "give each source its own job");
    }
    return read_plugin(sources_, blocks[0]);
  }

  /// A section's blocks, keyed by plugin. JSON writes them as a list of objects that each have a `plugin_name`.
  [[nodiscard]] std::vector<HoconField> blocks_of(const HoconNode& root, std::string_view name) const {
    const HoconField* section = root.find(name);
    if (section == nullptr) return {};
    std::vector<HoconField> blocks = section->value->fields;
    for (HoconNode* item : section->value->items) {
      const HoconField* plugin = item->find("plugin_name");
      if (plugin == nullptr || plugin->value->kind != HoconKind::text) {
        origin().reject(item->line, fmt::format("an entry of '{}' has no 'plugin_name'", name),
                        R"(write each as { "plugin_name": "NAME", ... })");
      }
      blocks.push_back({.key = plugin->value->text, .line = plugin->line, .value = item});
    }
    return blocks;
  }

  JobBlocks::Block read_plugin(const Section& section, const HoconField& block) {
    const BlockDeclaration* plugin = section.find(block.key);
    if (plugin == nullptr) reject_plugin(section, block);
    require_block(block);
    std::vector<HoconField> fields = block.value->fields;
    std::erase_if(fields, [&](const HoconField& field) {
      return field.key == "plugin_name" && same_ignoring_case(field.value->text, plugin->name);
    });
    return {.declaration = plugin, .bound = binder_.values_of(section.rules(*plugin), fields, block.line)};
  }

  void require_block(const HoconField& field) const {
    if (field.value->kind == HoconKind::object) return;
    origin().reject(field.line, field.shown_key() + " must be a block", fmt::format("write {} {{ ... }}", field.key));
  }

  static std::vector<std::string_view> names(const Section& section) {
    std::vector<std::string_view> all;
    for (const BlockDeclaration* plugin : section.plugins) all.push_back(plugin->name);
    return all;
  }

  /// Where a plugin or an option of that name belongs; empty when there is none.
  [[nodiscard]] std::string home_of(std::string_view name) const {
    for (const Section& section : {sources_, transforms_, sinks_}) {
      if (section.find(name) != nullptr) return fmt::format("move it into {} {{ }}", section.name);
    }
    return is_plugin_section(name) || name == "env" ? "close the block before it" : binder_.home_of(name);
  }

  [[noreturn]] void reject_plugin(const Section& section, const HoconField& block) const {
    const std::vector<std::string_view> available = names(section);
    std::string cause = fmt::format("{} is not available as a {}", block.shown_key(), section.name);
    cause += fmt::format("; a {} is {}", section.name, alternatives(available));
    const std::string_view nearest = nearest_name(block.key, available);
    if (!nearest.empty()) origin().reject(block.line, cause, fmt::format("did you mean '{}'?", nearest));
    const std::string home = home_of(block.key);
    origin().reject(block.line, cause, home.empty() ? "use one of those" : "use one of those, or " + home);
  }

  [[noreturn]] void reject_stray(const HoconField& field) const {
    constexpr std::array<std::string_view, 4> sections = {"env", "source", "transform", "sink"};
    const std::string_view nearest = nearest_name(field.key, sections);
    std::string remedy = nearest.empty() ? home_of(field.key) : fmt::format("did you mean '{}'?", nearest);
    if (remedy.empty()) remedy = "remove it, or use it in a ${...} outside quotes";
    origin().reject(field.line, fmt::format("{} is not a section: {}", field.shown_key(), alternatives(sections)),
                    remedy);
  }

  Section sources_;
  Section transforms_;
  Section sinks_;
  Binder binder_;
  std::vector<HoconField> env_fields_;
};

std::string read_job_text(const std::filesystem::path& path, const JobOrigin& origin) {
  try {
    return read_text_file(path, most_job_file_bytes);
  } catch (const Failure& failure) {
    if (failure.fault() == Fault::usage) origin.reject(1, failure.cause(), failure.remedy());
    throw Failure(Fault::usage, failure.cause(), "check the job file's path and permissions");
  }
}

}  // namespace

void JobFile::note_no_effect(const Settings& settings, std::string_view option, std::string_view reason) {
  if (settings.has(option))
    foreign_options.push_back({settings.place(option), std::string(option), std::string(reason)});
}

JobFile load_job_file(const std::filesystem::path& path, std::span<const std::string> variables,
                      const JobGrammar& grammar) {
  JobOrigin origin{.name = path.string()};
  const std::string text = read_job_text(path, origin);
  origin.folder = std::filesystem::absolute(path).parent_path();
  HoconTree tree;
  const Substituted file = substitute(parse_hocon(text, origin, tree), Variables(variables), origin, tree);
  return read_job(file, origin, path.stem().string(), grammar);
}

JobFile read_job(const Substituted& tree, const JobOrigin& origin, std::string default_name,
                 const JobGrammar& grammar) {
  return job_of(read_job_blocks(tree, origin, grammar), std::move(default_name));
}

JobBlocks read_job_blocks(const Substituted& tree, const JobOrigin& origin, const JobGrammar& grammar) {
  return JobReader(origin, grammar).read(tree);
}

JobFile make_job(std::string_view origin, const BlockDeclaration& source, std::span<const MapEntry> source_options,
                 const JobGrammar& grammar) {
  HoconTree tree;
  std::vector<HoconField> fields;
  for (const MapEntry& option : source_options) {
    fields.push_back({.key = option.key, .value = &tree.make(HoconKind::text, 0, option.value)});
  }
  return job_of(JobReader({.name = std::string(origin)}, grammar).make(source, fields), std::string(origin));
}

}  // namespace millrace
