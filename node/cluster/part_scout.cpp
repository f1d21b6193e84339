#include "node/cluster/part_scout.h"

#include "model/failure.h"
#include "model/remedy_text.h"
#include "node/cluster/parts.h"
#include "node/definitions/definitions.h"
#include "node/errand.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr auto period = 2s;
constexpr auto long_search = 10s;

}  // namespace

void PartScout::follow(const ClusterView& view, KeyWriter& writer) {
  std::map<std::string, Search> kept;
  for (const auto& [unit, claim] : view.held) {
    const JobRecord* record = claim.lease == writer.lease() && unit.part.empty() ? view.job(unit.job) : nullptr;
    if (record == nullptr || !resolver_->resolves(unit.job)) continue;
    const PartList* listed = view.parts_of(*record);
    if (listed == nullptr && !resolver_->is_spread(unit.job)) continue;
    const std::string key = writer.keys().of(ClusterKeys::parts, unit.job);
    const etcd::Condition still_held = etcd::modified_at(writer.keys().of(ClusterKeys::held, unit), claim.revision);
    if (!resolver_->is_spread(unit.job)) {
      writer.add({still_held}, etcd::erase(key));
      continue;
    }
    Search& search = kept[unit.job] = std::move(searches_[unit.job]);
    PartList list = listed == nullptr ? PartList{record->id} : *listed;
    advance(search, *record, !list.names.empty());
    if (search.found) list = {record->id, *search.found};
    if (list.names.empty() && list.trouble.empty()) list.trouble = search.trouble;
    if (listed == nullptr || list != *listed) writer.add({still_held}, etcd::put(key, list.encode()));
  }
  searches_ = std::move(kept);
}

std::set<std::string> PartScout::troubled() const {
  std::set<std::string> jobs;
  for (const auto& [name, search] : searches_) {
    if (!search.trouble.empty() || (search.errand.valid() && Clock::now() - search.began > long_search)) {
      jobs.insert(name);
    }
  }
  return jobs;
}

void PartScout::advance(Search& search, const JobRecord& record, bool has_parts) {
  if (search.revision != record.revision) search = {.revision = record.revision};
  try {
    if (search.errand.valid()) {
      if (!is_done(search.errand)) return;
      search.found = search.errand.get();
      search.trouble.clear();
    }
    const bool is_wanted = record.wish == JobWish::run || (record.wish == JobWish::pause && !has_parts);
    if (!is_wanted || Clock::now() - search.began < period) return;
    search.began = Clock::now();
    search.errand = start_errand([file = definitions_->load(record.definition)] { return parts_to_run(file); },
                                 [alarm = alarm_] { alarm->ring(); });
  } catch (const std::exception&) {
    search.trouble = with_remedy(Failure::current());
  }
}

}  // namespace millrace
