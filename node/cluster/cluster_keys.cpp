#include "node/cluster/cluster_keys.h"

#include "node/cluster/etcd/etcd_records.h"
#include "node/http/message.h"

namespace millrace {

static_assert(ClusterKeys::jobs.starts_with(EtcdRecords::folder) && ClusterKeys::jobs.ends_with(JobRecord::prefix));

std::string ClusterKeys::of(std::string_view folder, const UnitName& unit) const {
  return of(folder, url_escaped(unit.job) + '/' + url_escaped(unit.part));
}

UnitName unit_in_key(std::string_view rest) {
  const size_t slash = rest.find('/');
  return {url_unescaped(rest.substr(0, slash)), url_unescaped(rest.substr(slash + 1))};
}

}  // namespace millrace
