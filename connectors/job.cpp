#include "connectors/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "connectors/file/console_sink.h"
#include "connectors/file/file_sink.h"
#include "connectors/http/http_sink.h"
#include "connectors/kafka/kafka_sink.h"
#include "connectors/kafka/source/kafka_source.h"
#include "connectors/lane_mapper.h"
#include "connectors/mysql/jdbc_sink.h"
#include "connectors/mysql/mysql_source.h"
#include "connectors/mysql/verify/replication.h"
#include "connectors/sink_formats.h"
#include "connectors/spread/spread_lane.h"
#include "connectors/vitess/vitess_source.h"
#include "transforms/batching/batcher.h"
#include "transforms/transform_options.h"

namespace millrace {
namespace {

std::vector<const SourcePlugin*> source_plugins() {
  return {&mysql_cdc_plugin(), &redpanda_cdc_plugin(), &vitess_cdc_plugin(), &kafka_source_plugin()};
}

std::vector<const SinkPlugin*> sink_plugins() {
  return {
      &console_sink_plugin(), &file_sink_plugin(), &kafka_sink_plugin(), &jdbc_sink_plugin(), &http_sink_plugin(),
  };
}

template <typename Plugin>
std::vector<const BlockDeclaration*> declarations(const std::vector<const Plugin*>& plugins) {
  std::vector<const BlockDeclaration*> all(plugins.size());
  std::ranges::transform(plugins, all.begin(), [](const auto* plugin) { return &plugin->declaration; });
  return all;
}

template <typename Plugin>
const Plugin& plugin_of(const PluginBlock& block, const std::vector<const Plugin*>& plugins) {
  return **std::ranges::find(plugins, block.declaration, [](const auto* each) { return &each->declaration; });
}

/// What ends the name of each lane under a state name.
constexpr std::string_view state_opening = " [checkpoint ";

std::string state_suffix(const LaneRules& rules) {
  return rules.state_name.empty() ? "" : fmt::format("{}{}]", state_opening, rules.state_name);
}

void require_spreadable(const JobFile& file, const Source& source, const Job::Lane& lane) {
  std::string obstacle;
  if (lane.rules->batching.has_rules()) obstacle = "`batching` would group the changes of each shard apart";
  if (lane.plugin->is_local) obstacle = fmt::format("the sink {} can be written on one node only", lane.name);
  if (dynamic_cast<const Spreadable*>(&source) == nullptr) {
    obstacle = fmt::format("{} has one log, which one node must read in order", file.source.declaration->name);
  }
  if (obstacle.empty()) return;
  throw Failure(Fault::usage, fmt::format("the job {} sets env.spread, but {}", file.name, obstacle),
                "remove env.spread; it serves a Kafka or Vitess-CDC source whose sinks are Kafka or Jdbc");
}

/// Any job that could be spread may once have been, and then finds its position with its parts.
void let_take_turns(Job::Lane& lane, const JobFile& file, const Source& source) {
  const auto* spreadable = dynamic_cast<const Spreadable*>(&source);
  if (spreadable == nullptr || lane.plugin->is_local) return;
  if (is_part(file)) {
    lane.sink = make_part_lane(std::move(lane.sink), spreadable->parts(), lane.name, file.part);
    lane.name = part_lane(lane.name, file.part);
    lane.dead_letters = false;
  } else {
    const bool gives_way = file.spread && file.part == whole_part && !source.bounded();
    lane.sink = make_whole_lane(std::move(lane.sink), spreadable->parts(), lane.name, gives_way);
  }
}

const SpreadLane* spread_lane_of(const Job::Lane& lane) {
  return dynamic_cast<const SpreadLane*>(lane.sink.get());
}

}  // namespace

const JobGrammar& job_grammar() {
  static const JobGrammar grammar{declarations(source_plugins()), declarations(sink_plugins()),
                                  transform_declarations()};
  return grammar;
}

const SinkPlugin* find_sink_plugin(std::string_view name) {
  const std::vector<const SinkPlugin*> plugins = sink_plugins();
  const auto found = std::ranges::find(plugins, name, [](const SinkPlugin* each) { return each->declaration.name; });
  return found == plugins.end() ? nullptr : *found;
}

std::unique_ptr<Mapper> Job::Lane::make_mapper() const {
  return make_lane_mapper(sink->make_mapper(), *rules, transforms, schema_changes);
}

Failure Job::Lane::ending_for(const Failure& failure) const {
  const SpreadLane* const spread = spread_lane_of(*this);
  return spread == nullptr ? failure : spread->ending_for(failure);
}

std::unique_ptr<Batcher> Job::Lane::make_batcher(const Mark& start, size_t memory) const {
  if (plugin->make_packer == nullptr) return nullptr;
  if (!rules->batching.has_rules() && !start.entries.contains(Overhang::key)) return nullptr;
  return std::make_unique<Batcher>(rules->batching, plugin->make_packer(rules->batching.archive), start, memory);
}

Job::Job(JobFile file) : file_(std::move(file)) {
  const SourcePlugin& source_plugin = plugin_of(file_.source, source_plugins());
  const bool feeds_only_mysql = std::ranges::all_of(
      file_.sinks, [](const PluginBlock& sink) { return sink.declaration == &jdbc_sink_plugin().declaration; });
  file_.sinks_cascade = feeds_only_mysql && !breaks_foreign_keys(file_);
  source_ = source_plugin.make(file_.source.settings, file_);
  rules_ = std::make_shared<const LaneRules>(source_plugin.read_rules(file_.source.settings, file_));
  file_.archives = rules_->batching.archive != Archive::none;
  std::map<std::string, int> uses;
  for (const PluginBlock& block : file_.sinks) {
    const SinkPlugin& plugin = plugin_of(block, sink_plugins());
    const Settings& settings = block.settings;
    std::unique_ptr<Sink> sink = plugin.make(settings, file_);
    std::string name = sink->destination();
    if (const int use = ++uses[name]; use > 1) name += fmt::format(" #{}", use);
    lanes_.push_back(
        {.name = name + state_suffix(*rules_),
         .sink = std::move(sink),
         .schema_changes = settings.text("schema-changes.behavior"),
         .dead_letters = settings.has("on_error") ? settings.text("on_error") == "dead_letter" : rules_->dead_letters,
         .at_least_once = plugin.is_at_least_once(settings),
         .inflation = plugin.make_packer != nullptr ? read_format(settings, file_).inflation() : 1,
         .plugin = &plugin,
         .rules = rules_,
         .transforms = read_transforms(file_, block, rules_->shapes)});
    if (file_.spread) require_spreadable(file_, *source_, lanes_.back());
    let_take_turns(lanes_.back(), file_, *source_);
  }
  name_mysql_targets(*source_, lanes_, !file_.transforms.empty());
}

bool Job::owns(const std::string& lane) const {
  return rules_->state_name.empty() ? lane.find(state_opening) == std::string::npos
                                    : lane.ends_with(state_suffix(*rules_));
}

std::unique_ptr<SourceReader> Job::open_source(const SourceRequest& request) const {
  uint64_t& failed_opens = lanes_[request.lane_index].failed_opens;
  try {
    std::unique_ptr<SourceReader> reader = source_->open(request);
    failed_opens = 0;
    const SpreadLane* const spread = spread_lane_of(lanes_[request.lane_index]);
    return spread == nullptr ? std::move(reader) : spread->oversee(std::move(reader), request.mark);
  } catch (const Failure& failure) {
    const bool counts = failure.fault() == Fault::transient && !request.stop.stop_requested();
    if (!counts || ++failed_opens <= rules_->connect_retries.value_or(UINT64_MAX)) throw;
    throw Failure(Fault::environment,
                  fmt::format("{}; connect.max-retries allows no more than {}", failure.cause(), failed_opens - 1),
                  "run the job again once the server is back; without that option, it waits for the server");
  }
}

SinkRequest Job::sink_request(const Lane& lane, const Marks& stored) const {
  const auto mark = stored.find(lane.name);
  return {.job = file_.name,
          .lane = lane.name,
          .stored = mark == stored.end() ? Mark() : mark->second,
          .held_fence = &lane.held_fence,
          .memory = lane_memory() / 2,
          .source = source_.get()};
}

}  // namespace millrace
