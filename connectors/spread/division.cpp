#include "connectors/spread/division.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/failure.h"
#include "model/random_id.h"
#include "state/mark_format.h"
#include "state/other_format.h"

namespace millrace {
namespace {

constexpr int format_version = 1;

std::vector<Mark> read_all(const std::vector<std::string>& parts, const std::function<Mark(const std::string&)>& read,
                           size_t threads) {
  std::vector<Mark> marks(parts.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < parts.size(); i = next++) marks[i] = read(parts[i]);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(threads, parts.size())) helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
  return marks;
}

}  // namespace

Division Division::into(std::vector<std::string> parts) {
  return {.id = random_id(8), .parts = std::move(parts)};
}

std::optional<Division> Division::of(const Mark& whole) try {
  const auto entry = whole.entries.find(key);
  if (entry == whole.entries.end()) return std::nullopt;
  const auto stored = nlohmann::json::parse(entry->second);
  if (stored.at("v") != format_version) throw other_format("the list of parts", stored.at("v").dump(), format_version);
  return Division{stored.at("id"), stored.at("parts"), stored.at("called_by")};
} catch (const nlohmann::json::exception&) {
  throw Failure(Fault::blocked, "the list of the job's parts is damaged",
                "restore it from a backup, or run the job under a new name");
}

std::string Division::encode() const {
  return nlohmann::json{{"v", format_version}, {"id", id}, {"parts", parts}, {"called_by", called_by}}.dump();
}

bool Division::has_made(const Mark& part) const {
  const auto entry = part.entries.find(part_key);
  return entry != part.entries.end() && entry->second == id;
}

std::string part_lane(const std::string& whole_lane, const std::string& part) {
  return fmt::format("{} [part {}]", whole_lane, part);
}

Mark joined(const Divisible& source, Mark whole, const std::function<Mark(const std::string&)>& read, size_t threads) {
  const std::optional<Division> division = Division::of(whole);
  if (!division) return whole;
  std::vector<Mark> marks = read_all(division->parts, read, threads);
  Entries own = take_entries(whole.entries, spread_prefix);
  const Interleaving ordinals{.first = whole.head.next_ordinal, .parts = marks.size()};
  std::map<std::string, Mark> begun;
  for (size_t i = 0; i < marks.size(); ++i) {
    if (!division->has_made(marks[i])) continue;
    for (auto& [name, value] : take_entries(marks[i].entries, spread_prefix)) own[name] = std::move(value);
    whole.head.next_ordinal = std::max(whole.head.next_ordinal, ordinals.of(marks[i].head.next_ordinal));
    begun.emplace(division->parts[i], std::move(marks[i]));
  }
  source.join(whole, begun);
  own.erase(Division::key);
  own.erase(Division::part_key);
  whole.entries.merge(own);
  return whole;
}

}  // namespace millrace
