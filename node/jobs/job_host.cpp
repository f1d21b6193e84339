#include "node/jobs/job_host.h"

#include <algorithm>
#include <set>

#include "node/http/message.h"
#include "node/jobs/hosted_unit.h"
#include "node/jobs/memory_share.h"
#include "node/node_file.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

}  // namespace

JobHost::JobHost(const NodeFile& node, const Definitions& definitions) : node_(&node), definitions_(&definitions) {}

JobHost::~JobHost() {
  while (!release_all(std::chrono::hours(1))) {
  }
}

void JobHost::place(const JobRecord& record, const std::string& part) {
  const std::scoped_lock lock(mutex_);
  const UnitName name{record.name(), part};
  const fs::path folder = folder_of(record, part);
  if (const auto placed = units_.find(name); placed != units_.end()) {
    if (placed->second->folder() == folder) {
      placed->second->follow(record);
      share_memory();
      return;
    }
    // The job was deleted, and this is another of its name.
    let_go(name, true);
  }
  const auto last = std::ranges::find(leaving_.rbegin(), leaving_.rend(), name, &HostedUnit::name);
  HostedUnit::Setting setting{name, folder, node_, definitions_, &hooks_, last == leaving_.rend() ? nullptr : *last};
  units_[name] = std::make_shared<HostedUnit>(std::move(setting), record);
  share_memory();
}

void JobHost::release(const UnitName& unit, bool forget) {
  const std::scoped_lock lock(mutex_);
  let_go(unit, forget);
  share_memory();
}

void JobHost::let_go(const UnitName& unit, bool forget) {
  std::erase_if(leaving_, [](const auto& each) { return each->has_ended_by({}); });
  const auto placed = units_.extract(unit);
  if (placed.empty()) return;
  placed.mapped()->release(forget);
  leaving_.push_back(placed.mapped());
}

bool JobHost::release_all(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  while (!units_.empty()) let_go(UnitName(units_.begin()->first), false);
  const std::vector<std::shared_ptr<HostedUnit>> leaving = leaving_;
  lock.unlock();
  const auto deadline = Clock::now() + patience;
  return std::ranges::all_of(leaving, [&](const auto& unit) { return unit->has_ended_by(deadline); });
}

void JobHost::sweep(const std::vector<JobRecord>& jobs) {
  std::set<fs::path> kept;
  for (const JobRecord& job : jobs) kept.insert(folder_of(job));
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(node_->state_dir / "jobs", error)) {
    if (!kept.contains(entry.path())) fs::remove_all(entry.path(), error);
  }
}

std::vector<std::shared_ptr<HostedUnit>> JobHost::units(const std::string& job) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<HostedUnit>> found;
  for (auto each = units_.lower_bound({job, {}}); each != units_.end() && (job.empty() || each->first.job == job);
       ++each)
    found.push_back(each->second);
  return found;
}

fs::path JobHost::folder_of(const JobRecord& record, const std::string& part) const {
  const fs::path folder = node_->state_dir / "jobs" / record.id;
  return part.empty() ? folder : folder / ("part-" + url_escaped(part));
}

size_t JobHost::capacity() const {
  return units_that_fit(node_->memory);
}

void JobHost::share_memory() {
  std::vector<std::pair<int64_t, HostedUnit*>> oldest_first;
  for (const auto& [name, unit] : units_) {
    if (const std::optional<int64_t> since = unit->wants_memory_since()) oldest_first.emplace_back(*since, unit.get());
  }
  std::ranges::sort(oldest_first);
  const size_t each = engine_memory_each(node_->memory, oldest_first.size());
  for (size_t i = 0; i < oldest_first.size(); ++i) oldest_first[i].second->allot(i < capacity() ? each : 0);
}

}  // namespace millrace
