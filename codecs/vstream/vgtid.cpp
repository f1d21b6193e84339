#include "codecs/vstream/vgtid.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "codecs/binlog/gtid_set.h"
#include "codecs/text/json_text.h"
#include "codecs/text/stored_json.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace::vitess {
namespace {

using Json = nlohmann::json;

std::optional<GtidSet> set_of(std::string_view position) {
  if (!position.starts_with(gtid_flavour)) return std::nullopt;
  return GtidSet::parse(position.substr(gtid_flavour.size()));
}

[[noreturn]] void refuse(const std::string& why) {
  throw Failure(Fault::usage, "the VGTID " + why,
                R"(write [{"keyspace":"NAME","shard":"NAME","gtid":"MySQL56/UUID:1-200"}], with an object a shard)");
}

void add_shard(const Json& entry, const std::string& keyspace, Vgtid& vgtid) {
  const std::string shard = entry.value("shard", "");
  const std::string gtid = entry.at("gtid");
  if (const std::string named = entry.at("keyspace"); named != keyspace) {
    refuse(fmt::format("is of keyspace {}, but the job reads {}", named, keyspace));
  }
  if (entry.contains("table_p_ks") && !entry["table_p_ks"].empty()) {
    throw Failure(Fault::usage, "the VGTID was taken during a copy, and does not say which tables are complete",
                  "give one from after the copy, or copy with startup.mode = initial");
  }
  if (gtid != current_gtid && !set_of(gtid)) refuse(fmt::format("has '{}', which is not a shard's position", gtid));
  if (gtid != current_gtid && shard.empty()) refuse("has a position without a shard");
  if (!vgtid.emplace(shard, gtid).second) refuse(fmt::format("names shard {} twice", shard));
}

/// Trailing zero bytes do not move a bound.
std::string plain_bound(std::string_view hex) {
  while (hex.ends_with("00")) hex.remove_suffix(2);
  return lower_case(hex);
}

/// The shards' key ranges in order, with neighbours joined.
std::vector<std::pair<std::string, std::string>> joined_ranges(std::vector<std::string> shards) {
  // A lone shard that is not named for a range has every key.
  if (shards.size() == 1 && split(shards.front(), '-').size() != 2) shards = {"-"};
  std::set<std::pair<std::string, std::string>> ranges;
  for (const std::string& shard : shards) {
    const std::vector<std::string_view> bounds = split(shard, '-');
    ranges.insert(bounds.size() == 2 ? std::pair(plain_bound(bounds[0]), plain_bound(bounds[1]))
                                     : std::pair(shard, shard));
  }
  std::vector<std::pair<std::string, std::string>> joined;
  for (const auto& [start, end] : ranges) {
    if (!joined.empty() && !start.empty() && joined.back().second == start) {
      joined.back().second = end;
    } else {
      joined.emplace_back(start, end);
    }
  }
  return joined;
}

}  // namespace

bool includes(std::string_view position, std::string_view other) {
  if (position == other) return true;
  const std::optional<GtidSet> whole = set_of(position);
  const std::optional<GtidSet> part = set_of(other);
  if (!whole || !part) {
    throw Failure(Fault::blocked, fmt::format("Vitess gave the position '{}'", whole ? other : position),
                  "read a keyspace whose shards run MySQL with GTIDs");
  }
  return part->minus(*whole).empty();
}

std::string with_transaction(std::string_view position, std::string_view transaction) {
  std::optional<GtidSet> whole = set_of(position);
  const std::optional<GtidSet> one = GtidSet::parse(transaction);
  if (!whole || !one) return std::string(position);
  whole->add(*one);
  return std::string(gtid_flavour) + whole->text();
}

Vgtid parse_vgtid(std::string_view json, const std::string& keyspace) {
  Vgtid vgtid;
  try {
    const Json entries = Json::parse(json);
    if (!entries.is_array() || entries.empty()) refuse("is not a list of shards");
    for (const Json& entry : entries) add_shard(entry, keyspace, vgtid);
  } catch (const Json::exception&) {
    refuse("is malformed");
  }
  if (vgtid.contains("") && vgtid.size() > 1) refuse("has a position without a shard");
  return vgtid;
}

std::string vgtid_json(const Vgtid& vgtid, const std::string& keyspace) {
  std::string text = "[";
  for (const auto& [shard, gtid] : vgtid) {
    text += fmt::format(R"({}{{"keyspace":{},"shard":{},"gtid":{}}})", text.size() > 1 ? "," : "",
                        json_string(keyspace), json_string(shard), json_string(gtid));
  }
  return text + ']';
}

bool covers_keyspace(const Vgtid& vgtid) {
  return covers_same_keys(vgtid, {"-"});
}

bool covers_same_keys(const Vgtid& vgtid, std::vector<std::string> shards) {
  std::vector<std::string> own;
  for (const auto& [shard, gtid] : vgtid) own.push_back(shard);
  return joined_ranges(std::move(own)) == joined_ranges(std::move(shards));
}

bool share_keys(const std::string& shard, const std::string& other) {
  const auto [start, end] = joined_ranges({shard}).front();
  const auto [other_start, other_end] = joined_ranges({other}).front();
  return (end.empty() || other_start < end) && (other_end.empty() || start < other_end);
}

Bookmark Bookmark::decode(std::string_view text) {
  try {
    const Json stored = parse_stored(text);
    Bookmark bookmark{.keyspace = stored.at("vgtid").at(0).at("keyspace"),
                      .leader = stored.value("leader", ""),
                      .delivered_changes = stored.value("delivered_changes", uint64_t{0}),
                      .time = stored.value("time", int64_t{0})};
    for (const Json& entry : stored["vgtid"]) bookmark.vgtid[entry.at("shard")] = entry.at("gtid");
    return bookmark;
  } catch (const Json::exception&) {
    throw Failure(Fault::blocked, "the job's stored position is not one in Vitess",
                  "give the job another name, or start it anew with `millrace state reset`");
  }
}

std::string Bookmark::encode() const {
  std::string text = fmt::format(R"({{"vgtid":{},"time":{})", vgtid_json(vgtid, keyspace), time);
  if (!leader.empty()) {
    text += fmt::format(R"(,"leader":{},"delivered_changes":{})", json_string(leader), delivered_changes);
  }
  return text + '}';
}

}  // namespace millrace::vitess
