#include "node/cluster/mirror.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/clock.h"
#include "model/log.h"
#include "model/random_id.h"
#include "node/cluster/trouble_note.h"
#include "node/store/record_format.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr std::array mirrored = {ClusterKeys::jobs, ClusterKeys::members, ClusterKeys::placed, ClusterKeys::held,
                                 ClusterKeys::parts};

std::string id_in(const etcd::KeyValue& entry) {
  return decode_record({entry.key + " in etcd", entry.value}).value("id", "");
}

}  // namespace

std::string find_or_found_cluster(etcd::Client& client, const ClusterKeys& keys) {
  const std::string key = keys.of(ClusterKeys::identity);
  const etcd::Outcome outcome =
      client.transact({.conditions = {etcd::modified_at(key, 0)},
                       .then = {etcd::put(key, encode_record({{"id", random_id(16)}})), etcd::get(key)},
                       .otherwise = {etcd::get(key)}});
  return id_in(outcome.found.at(0));
}

void require_cluster(const std::vector<etcd::KeyValue>& found, const ClusterKeys& keys, const std::string& id) {
  if (!found.empty() && found.front().key == keys.of(ClusterKeys::identity) && id_in(found.front()) == id) return;
  throw Failure(Fault::blocked, fmt::format("etcd has lost this cluster's keys under {}", keys.prefix),
                "restore etcd from a backup; or restart the nodes, and apply the jobs again");
}

ClusterMirror::ClusterMirror(etcd::Client& client, ClusterKeys keys, std::string cluster_id,
                             std::function<void()> on_change)
    : client_(&client), keys_(std::move(keys)), cluster_id_(std::move(cluster_id)), on_change_(std::move(on_change)) {
  thread_ = std::jthread([this, revision = read_all(3)](const std::stop_token& stop) { follow(stop, revision); });
}

ClusterMirror::View ClusterMirror::view() const {
  const std::scoped_lock lock(mutex_);
  return snapshot();
}

ClusterMirror::View ClusterMirror::wait_for(const std::function<bool(const ClusterView&)>& wanted,
                                            std::chrono::milliseconds patience) const {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return wanted(current_); });
  return snapshot();
}

int64_t ClusterMirror::read_all(int slowness) {
  etcd::Transaction reading{.then = {etcd::get(keys_.of(ClusterKeys::identity))}};
  for (const std::string_view folder : mirrored) reading.then.push_back(etcd::get_prefix(keys_.of(folder)));
  etcd::Outcome outcome = client_->transact(reading, slowness);
  require_cluster(outcome.found, keys_, cluster_id_);
  ClusterView fresh{.revision = outcome.revision};
  for (etcd::KeyValue& entry : outcome.found) take_in(fresh, {std::move(entry)});
  const std::scoped_lock lock(mutex_);
  current_ = std::move(fresh);
  announce();
  return outcome.revision;
}

void ClusterMirror::follow(const std::stop_token& stop, int64_t revision) {
  const auto on_events = [&](std::vector<etcd::Event> events) {
    std::erase_if(events, [&](const etcd::Event& event) {
      // Jobs must not take the erasure of all keys for their own deletion.
      if (event.entry.key == keys_.of(ClusterKeys::identity)) require_cluster({}, keys_, cluster_id_);
      return std::ranges::none_of(mirrored, [&](auto folder) { return event.entry.key.starts_with(keys_.of(folder)); });
    });
    if (events.empty()) return;
    const std::scoped_lock lock(mutex_);
    for (etcd::Event& event : events) take_in(current_, std::move(event));
    announce();
  };
  TroubleNote trouble;
  do {
    try {
      // It can wait long, since a dead connection fails the next renewal of the lease, and so ends.
      if (revision == 0) revision = read_all(20);
      refused_ = false;
      if (trouble.passed()) log_info("etcd is back");
      client_->watch(keys_.prefix, std::exchange(revision, 0) + 1, stop, on_events);
    } catch (const std::exception&) {
      const Failure failure = Failure::current();
      refused_ = failure.fault() != Fault::transient;
      if (!stop.stop_requested()) trouble.failed("running jobs go on, but none can be changed", failure);
    }
  } while (sleep_unless_stopped(200ms, stop));
}

void ClusterMirror::take_in(ClusterView& view, etcd::Event event) const {
  event.entry.key.erase(0, keys_.prefix.size());
  try {
    view.apply(event);
  } catch (const std::exception&) {
    log_warning(fmt::format("a key in etcd is passed over: {}", Failure::current().cause()));
  }
}

ClusterMirror::View ClusterMirror::snapshot() const {
  if (!snapshot_) snapshot_ = std::make_shared<const ClusterView>(current_);
  return snapshot_;
}

void ClusterMirror::announce() {
  snapshot_.reset();
  changed_.notify_all();
  on_change_();
}

}  // namespace millrace
