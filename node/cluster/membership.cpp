#include "node/cluster/membership.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <span>
#include <utility>

#include "model/clock.h"
#include "model/cores.h"
#include "model/log.h"
#include "model/random_id.h"
#include "model/text.h"
#include "node/cluster/mirror.h"
#include "node/cluster/trouble_note.h"
#include "node/node_file.h"
#include "node/version.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// Goes on while the process is stopped, and unlike the steady clock while the machine sleeps.
std::chrono::nanoseconds since_boot() {
  timespec time{};
  ::clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::string seat_of(const NodeFile& node) {
  std::string boot;
  struct stat folder{};
  if (!(std::ifstream("/proc/sys/kernel/random/boot_id") >> boot) || ::stat(node.state_dir.c_str(), &folder) != 0) {
    return random_id(16);
  }
  return fmt::format("{}:{}:{}", boot, folder.st_dev, folder.st_ino);
}

std::string token_check_of(const std::string& token, const std::string& salt) {
  constexpr int rounds = 100'000;
  std::string digest(16, '\0');
  PKCS5_PBKDF2_HMAC(token.data(), static_cast<int>(token.size()), reinterpret_cast<const unsigned char*>(salt.data()),
                    static_cast<int>(salt.size()), rounds, EVP_sha256(), static_cast<int>(digest.size()),
                    reinterpret_cast<unsigned char*>(digest.data()));
  return hex_of(digest);
}

std::optional<Failure> objection_of(const Member& other, const Member& self, bool is_first) {
  if (other.id == self.id) {
    if (other.instance == self.instance || (is_first && other.seat == self.seat)) return std::nullopt;
    return Failure(Fault::usage, fmt::format("another node has the id '{}', at {}", self.id, other.url),
                   "give this node another id, or stop that one");
  }
  if (other.url == self.url) {
    return Failure(Fault::usage, fmt::format("the node {} has the address {} too", other.id, self.url),
                   "set advertise to where the other nodes reach this one");
  }
  if (other.token_check == self.token_check) return std::nullopt;
  return Failure(Fault::usage, fmt::format("the node {} at {} has another token than this one", other.id, other.url),
                 "give every node a token_file with the same token");
}

}  // namespace

Member describe_self(const NodeFile& node, const std::string& cluster_id) {
  return {.id = node.id,
          .version = release_version(),
          .instance = random_id(8),
          .seat = seat_of(node),
          .token_check = token_check_of(node.token, cluster_id),
          .cores = usable_cores()};
}

Membership::Membership(etcd::Client& client, ClusterKeys keys, std::string cluster_id, Member self,
                       std::function<void()> on_join)
    : client_(&client),
      keys_(std::move(keys)),
      cluster_id_(std::move(cluster_id)),
      key_(keys_.of(ClusterKeys::members, self.id)),
      length_(self.lease_seconds),
      on_join_(std::move(on_join)),
      self_(std::move(self)) {
  // The rival may be dead. etcd notices that a little late, and later still after an election.
  const auto began = since_boot();
  for (bool is_logged = false; const std::optional<Failure> objection = join(true); is_logged = true) {
    if (since_boot() - began > rival_lease_ + 3s) throw Failure(*objection);
    if (!is_logged) log_info(objection->cause() + "; waiting to see whether its lease runs out");
    std::this_thread::sleep_for(200ms);
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { keep(stop); });
}

int64_t Membership::sure_lease() const {
  const std::scoped_lock lock(mutex_);
  return since_boot() < sure_until_ ? lease_ : 0;
}

std::chrono::nanoseconds Membership::standing() const {
  const std::scoped_lock lock(mutex_);
  return since_boot() - joined_at_;
}

void Membership::announce(const Member& self, const ClusterView& view) {
  const int64_t lease = sure_lease();
  {
    const std::scoped_lock lock(mutex_);
    self_ = self;
  }
  const Member* shown = view.member(self.id);
  // Encoding replaces bytes that are not UTF-8, so what is read back may differ for good.
  if (lease == 0 || (shown != nullptr && (*shown == self || shown->encode() == self.encode()))) return;
  if (client_->transact({{etcd::leased_to(key_, lease)}, {etcd::put(key_, self.encode(), lease)}}).succeeded) return;
  // Someone has erased the key.
  lapse();
}

void Membership::lapse() {
  const std::scoped_lock lock(mutex_);
  lease_ = 0;
}

void Membership::resign() {
  thread_ = {};
  std::unique_lock lock(mutex_);
  const int64_t lease = std::exchange(lease_, 0);
  lock.unlock();
  if (lease != 0) client_->revoke(lease);
}

std::optional<Failure> Membership::join(bool is_first) {
  std::unique_lock lock(mutex_);
  const Member self = self_;
  lock.unlock();
  for (;;) {
    const std::string members = keys_.of(ClusterKeys::members);
    const etcd::Outcome seen =
        client_->transact({.then = {etcd::get(keys_.of(ClusterKeys::identity)), etcd::get_prefix(members)}});
    require_cluster(seen.found, keys_, cluster_id_);
    etcd::KeyValue former;
    for (const etcd::KeyValue& entry : std::span(seen.found).subspan(1)) {
      const Member other = Member::decode({entry.key, entry.value});
      if (std::optional<Failure> objection = objection_of(other, self, is_first)) {
        rival_lease_ = std::max(rival_lease_, std::chrono::seconds(other.lease_seconds));
        return objection;
      }
      if (entry.key == key_) former = entry;
    }
    const auto asked_at = since_boot();
    const etcd::Lease lease = client_->grant(length_);
    // Taking the key over in one step leaves the units placed here.
    const bool joined =
        client_
            ->transact({{etcd::modified_at(key_, former.modified), etcd::none_created_after(members, seen.revision)},
                        {etcd::put(key_, self.encode(), lease.id)}})
            .succeeded;
    if (!joined) continue;
    {
      const std::scoped_lock joining(mutex_);
      lease_ = lease.id;
      joined_at_ = asked_at;
    }
    trust(lease, asked_at);
    if (former.lease != 0) client_->revoke(former.lease);
    on_join_();
    return std::nullopt;
  }
}

void Membership::keep(const std::stop_token& stop) {
  const auto period = std::chrono::milliseconds(length_) / 5;
  TroubleNote trouble;
  for (auto pause = period; sleep_unless_stopped(pause, stop);) {
    pause = period;
    try {
      std::unique_lock lock(mutex_);
      const int64_t lease = lease_;
      lock.unlock();
      if (lease != 0 && renew(lease)) continue;
      if (const std::optional<Failure> objection = join(false)) {
        trouble.failed("this node cannot join again", *objection);
      } else {
        trouble.passed();
        log_info("this node has joined the cluster again");
      }
    } catch (const std::exception&) {
      const Failure failure = Failure::current();
      // The mirror logs an outage.
      if (failure.fault() == Fault::transient) {
        pause = 200ms;
      } else {
        trouble.failed("this node cannot join again", failure);
      }
    }
  }
}

bool Membership::renew(int64_t lease) {
  const auto asked_at = since_boot();
  const etcd::Lease renewed = client_->renew(lease, std::clamp(std::chrono::milliseconds(length_) / 4, 700ms, 3000ms));
  if (renewed.seconds > 0) {
    trust(renewed, asked_at);
    return true;
  }
  log_warning("this node's lease has run out, so others may have taken its jobs");
  lapse();
  return false;
}

void Membership::trust(const etcd::Lease& lease, std::chrono::nanoseconds asked_at) {
  const std::scoped_lock lock(mutex_);

  // A tenth is left for clocks that run at different speeds.
  sure_until_ = asked_at + lease.seconds * 900ms;
}

}  // namespace millrace
