#include "node/cluster/adoption.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <absl/strings/str_join.h>
#include <nlohmann/json.hpp>

#include <vector>

#include "model/failure.h"
#include "model/file.h"
#include "model/log.h"
#include "node/cluster/etcd/etcd_records.h"
#include "node/jobs/job_record.h"
#include "node/store/record_format.h"
#include "node/store/rocks_records.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view lone_folder = "records";
/// Under this name no lone node runs the jobs, some of which the cluster may have.
constexpr std::string_view moving_folder = "records.moving";
constexpr std::string_view belongings = "of/";

bool has_records(const fs::path& state_dir) {
  return fs::exists(state_dir / moving_folder) || fs::exists(state_dir / lone_folder);
}

void rename_in(const fs::path& folder, std::string_view from, std::string_view to) {
  fs::rename(folder / from, folder / to);
  sync_folder(folder);
}

class Adoption {
 public:
  Adoption(const fs::path& folder, etcd::Client& client, const ClusterKeys& keys)
      : lone_(folder), client_(&client), keys_(&keys) {}

  void move_all(const std::string& node) {
    for (const StoredRecord& record : lone_.list("")) {
      if (record.key.starts_with(JobRecord::prefix)) {
        move_job(JobRecord::decode(record), node);
      } else if (!record.key.starts_with(belongings)) {
        client_->transact({{etcd::modified_at(key_of(record.key), 0)}, {etcd::put(key_of(record.key), record.value)}});
      }
    }
  }

 private:
  [[nodiscard]] std::string key_of(const std::string& key) const { return keys_->of(EtcdRecords::folder, key); }

  void move_job(JobRecord job, const std::string& node) {
    const std::string receipt = keys_->of(ClusterKeys::adopted, job.id);
    etcd::Transaction step{.conditions = {etcd::modified_at(receipt, 0), etcd::modified_at(key_of(job.key()), 0)},
                           .otherwise = {etcd::get(receipt)}};
    size_t bytes = 0;
    const auto send = [&] {
      const etcd::Outcome outcome = client_->transact(step);
      step.then.clear();
      bytes = 0;
      if (outcome.succeeded || !outcome.found.empty()) return;
      throw Failure(Fault::usage, fmt::format("the cluster has another job '{}' than this node's", job.name()),
                    "delete the cluster's job, and start this node again");
    };
    for (const StoredRecord& record : lone_.list(job.key_of(""))) {
      const bool is_full = step.then.size() == etcd::Transaction::most_operations;
      if (is_full || bytes + record.value.size() > Records::most_value_bytes) send();
      step.then.push_back(etcd::put(key_of(record.key), record.value));
      bytes += record.value.size();
    }
    send();
    if (!job.home.empty()) job.home = node;
    step.then = {etcd::put(key_of(job.key()), job.encode()), etcd::put(receipt, node),
                 etcd::put(keys_->of(ClusterKeys::placed, UnitName{job.name(), {}}), node)};
    send();
    log_info(fmt::format("the job {} has moved into the cluster", job.name()));
  }

  RocksRecords lone_;
  etcd::Client* client_;
  const ClusterKeys* keys_;
};

}  // namespace

void check_lone_records(const fs::path& state_dir, const Records& cluster) {
  if (!fs::exists(state_dir / lone_folder)) return;
  std::vector<std::string> secrets;
  std::vector<std::string> clashes;
  for (const StoredRecord& record : RocksRecords(state_dir / lone_folder).list("")) {
    if (record.key.starts_with(belongings)) continue;
    if (!decode_record(record).value("sealed", "").empty()) secrets.push_back(record.key);
    if (const auto other = cluster.get(record.key); other && other->value != record.value)
      clashes.push_back(record.key);
  }
  if (!secrets.empty()) {
    throw Failure(Fault::usage,
                  "this node has literal secrets, which a cluster does not store, in " + absl::StrJoin(secrets, ", "),
                  "start it without etcd.endpoints, put ${NAME} or a password_file in their place, and try again");
  }
  if (!clashes.empty()) {
    throw Failure(Fault::usage, "both this node and the cluster have " + absl::StrJoin(clashes, ", "),
                  "delete one of each pair: the cluster's, or this node's after starting it without etcd.endpoints");
  }
}

bool has_served_only(const fs::path& state_dir, const std::string& cluster_id) {
  const fs::path note = state_dir / "cluster";
  if (!fs::exists(note)) {
    File(note, O_WRONLY | O_CREAT).write(fs::exists(state_dir / "jobs") && !has_records(state_dir) ? "" : cluster_id);
    return false;
  }
  if (read_text_file(note, 1000) == cluster_id) return !has_records(state_dir);
  fs::resize_file(note, 0);
  return false;
}

void adopt_lone_records(const fs::path& state_dir, const std::string& node, etcd::Client& client,
                        const ClusterKeys& keys) {
  while (has_records(state_dir)) {
    if (!fs::exists(state_dir / moving_folder)) rename_in(state_dir, lone_folder, moving_folder);
    Adoption(state_dir / moving_folder, client, keys).move_all(node);
    rename_in(state_dir, moving_folder, fmt::format("records.moved-{}", milliseconds_now()));
  }
}

}  // namespace millrace
