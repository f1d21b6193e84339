#include "node/cluster/lone_node.h"

#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "node/jobs/hosted_unit.h"
#include "node/jobs/job_book.h"
#include "node/jobs/stored_job.h"
#include "node/store/rocks_records.h"
#include "node/version.h"

namespace millrace {
namespace {

class LoneNode final : public Cluster {
 public:
  explicit LoneNode(const NodeFile& node) : node_(&node), records_(node.state_dir / "records") {
    for (const StoredRecord& stored : records_.list(std::string(JobRecord::prefix))) {
      JobRecord job = JobRecord::decode(stored);
      jobs_.emplace(job.name(), job);
    }
  }

  Records& records() override { return records_; }

  [[nodiscard]] std::vector<JobRecord> jobs() const override {
    const std::scoped_lock lock(mutex_);
    std::vector<JobRecord> all;
    all.reserve(jobs_.size());
    for (const auto& [name, job] : jobs_) all.push_back(job);
    return all;
  }

  [[nodiscard]] std::optional<JobRecord> job(const std::string& name) const override {
    const std::scoped_lock lock(mutex_);
    const auto found = jobs_.find(name);
    return found == jobs_.end() ? std::nullopt : std::optional(found->second);
  }

  void job_changed(const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    if (const std::optional<JobRecord> job = read_job_record(records_, name)) {
      jobs_[name] = *job;
      if (!left_) host_->place(*job);
    } else {
      jobs_.erase(name);
      host_->release({name, {}}, true);
    }
  }

  void start(JobHost& host, const Definitions& definitions, const std::string& /*url*/) override {
    const std::scoped_lock lock(mutex_);
    host_ = &host;
    host.connect({.records = &records_, .on_finish = [this, &definitions](const JobRecord& run, const std::string&) {
                    JobBook(*node_, *this, definitions).finish(run);
                  }});
    finish_deletions(host);
    for (const auto& [name, job] : jobs_) host.place(job);
  }

  bool leave() override {
    if (const std::scoped_lock lock(mutex_); std::exchange(left_, true) || host_ == nullptr) return true;
    return host_->release_all(std::chrono::seconds(10));
  }

  HttpResponse at_owner(const std::string& /*job*/, const HttpRequest& request, const HttpHandler& here) override {
    return here(request);
  }

  Json from_owners(const std::string& /*job*/, const HttpRequest& request, const HttpHandler& here) override {
    return Json::parse(here(request).body);
  }

  [[nodiscard]] std::string why_unplaced(const std::string& /*job*/) const override { return "the node is stopping"; }
  [[nodiscard]] bool watches(const std::string& /*job*/) const override { return true; }

  [[nodiscard]] Json nodes() const override {
    Json units = Json::array();
    for (const auto& unit : host_->units()) units.push_back({{"job", unit->name().job}, {"part", ""}});
    return Json::array({{{"id", node_->id},
                         {"url", node_->url},
                         {"state", "ready"},
                         {"self", true},
                         {"version", release_version()},
                         {"load", nullptr},
                         {"units", units}}});
  }

 private:
  void finish_deletions(const JobHost& host) {
    const std::string prefix(JobBook::deleted_prefix);
    const std::vector<StoredRecord> deleted = records_.list(prefix);
    std::error_code error;
    for (const StoredRecord& note : deleted)
      std::filesystem::remove_all(host.folder_of({.id = note.key.substr(prefix.size())}), error);
    if (!deleted.empty()) records_.commit({.erased_prefixes = {prefix}});
  }

  const NodeFile* node_;
  RocksRecords records_;
  mutable std::mutex mutex_;
  std::map<std::string, JobRecord> jobs_;
  JobHost* host_ = nullptr;
  bool left_ = false;
};

}  // namespace

std::unique_ptr<Cluster> make_lone_node(const NodeFile& node) {
  return std::make_unique<LoneNode>(node);
}

}  // namespace millrace
