#include "node/cluster/key_writer.h"

namespace millrace {

void KeyWriter::send(etcd::Client& client) const {
  if (lease_ != 0) send_if(etcd::leased_to(member_key_, lease_), client);
}

void KeyWriter::send_as_former_member(etcd::Client& client) const {
  send_if(etcd::modified_at(member_key_, 0), client);
}

void KeyWriter::send_if(etcd::Condition condition, etcd::Client& client) const {
  etcd::Transaction batch{.conditions = {std::move(condition)}};
  for (size_t index = 0; index < changes_.size(); ++index) {
    batch.then.push_back(changes_[index]);
    if (batch.then.size() < etcd::Transaction::most_operations && index + 1 < changes_.size()) continue;
    client.transact(batch);
    batch.then.clear();
  }
}

}  // namespace millrace
