#include "node/operations/comparison_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "node/http/message.h"
#include "node/jobs/stored_job.h"

namespace millrace {
namespace {

constexpr std::string_view list_key = "comparison/list";

bool is_running(const Json& item) {
  return item.at("state") == "running";
}

Json& item_with(Json& items, int64_t id) {
  for (Json& item : items) {
    if (item.at("id") == id) return item;
  }
  throw HttpRefusal(404, fmt::format("the job has no comparison {}", id),
                    fmt::format("list them; only the last {} are kept", ComparisonLog::most_kept));
}

}  // namespace

void commit_for_job(Records& records, const JobRecord& job, const std::function<RecordChanges()>& plan) {
  for (;;) {
    const std::optional<JobRecord> stored = read_job_record(records, job.name());
    if (!stored || stored->id != job.id) throw HttpRefusal(404, fmt::format("the job '{}' was deleted", job.name()));
    RecordChanges changes = plan();
    changes.expected.push_back({job.key(), stored->revision});
    if (records.commit(changes)) return;
  }
}

Json ComparisonLog::items_in(const std::optional<StoredRecord>& stored, int64_t now) const {
  Json items = stored ? decode_record(*stored).at("items") : Json::array();
  for (Json& item : items) {
    if (!is_running(item)) continue;
    const int64_t heard_at = item.at("run").at("heard_at");
    const bool is_lost = item.at("node") == self_.node ? item.at("run").at("instance") != self_.instance
                                                       : now - heard_at > most_silent_milliseconds;
    if (!is_lost) continue;
    item["state"] = "failed";
    item["ended_at"] = heard_at;
    item["failure"] = failure_json({Fault::transient, "the node that ran it has stopped", "start it again"});
  }
  return items;
}

void ComparisonLog::edit(int64_t now, const std::function<void(Json& items, RecordChanges& more)>& change) {
  const std::string key = job_.key_of(list_key);
  commit_for_job(*records_, job_, [&] {
    const std::optional<StoredRecord> stored = records_->get(key);
    Json items = items_in(stored, now);
    RecordChanges changes{.expected = {{key, stored ? stored->revision : 0}}};
    change(items, changes);
    changes.writes.push_back({key, encode_record({{"items", items}})});
    return changes;
  });
}

std::string ComparisonLog::result_key(int64_t id) const {
  return job_.key_of(fmt::format("comparison/result/{}", id));
}

Json ComparisonLog::list(int64_t now) const {
  Json items = items_in(records_->get(job_.key_of(list_key)), now);
  for (Json& item : items) item.erase("run");
  return items;
}

Json ComparisonLog::find(int64_t id, int64_t now) const {
  Json items = list(now);
  return item_with(items, id);
}

ComparisonResult ComparisonLog::result(int64_t id) const {
  const std::optional<StoredRecord> stored = records_->get(result_key(id));
  if (!stored) return {};
  const Json result = decode_record(*stored);
  return {result.at("json"), result.at("text"), result.at("abridged")};
}

int64_t ComparisonLog::begin(const std::string& trigger, bool repair, int64_t now) {
  int64_t id = 0;
  edit(now, [&](Json& items, RecordChanges& more) {
    if (std::cmp_greater_equal(std::count_if(items.begin(), items.end(), is_running), most_running)) {
      throw HttpRefusal(409, fmt::format("{} comparisons of the job are running already", most_running),
                        "wait for one to end, or stop one");
    }
    id = items.empty() ? 1 : items.front().at("id").get<int64_t>() + 1;
    if (items.size() == most_kept) {
      size_t oldest = items.size() - 1;
      while (is_running(items[oldest])) --oldest;
      more.writes.push_back({result_key(items[oldest].at("id")), std::nullopt});
      items.erase(oldest);
    }
    const Json item{{"id", id},
                    {"trigger", trigger},
                    {"repair", repair},
                    {"node", self_.node},
                    {"state", "running"},
                    {"started_at", now},
                    {"ended_at", nullptr},
                    {"progress", nullptr},
                    {"failure", nullptr},
                    {"run", {{"instance", self_.instance}, {"heard_at", now}, {"stop", false}}}};
    items.insert(items.begin(), item);
  });
  return id;
}

bool ComparisonLog::report(int64_t id, const Json& progress, int64_t now) {
  bool goes_on = false;
  edit(now, [&](Json& items, RecordChanges&) {
    Json& item = item_with(items, id);
    goes_on = is_running(item) && item["run"]["stop"] == false;
    if (!goes_on) return;
    item["progress"] = progress;
    item["run"]["heard_at"] = now;
  });
  return goes_on;
}

void ComparisonLog::ask_to_stop(int64_t id, int64_t now) {
  edit(now, [&](Json& items, RecordChanges&) {
    if (Json& item = item_with(items, id); is_running(item)) item["run"]["stop"] = true;
  });
}

void ComparisonLog::end(int64_t id, const std::string& state, const Json& failure, const ComparisonResult& result,
                        int64_t now) {
  edit(now, [&](Json& items, RecordChanges& more) {
    Json& item = item_with(items, id);
    item.update(Json{{"state", state}, {"ended_at", now}, {"progress", nullptr}, {"failure", failure}});
    more.writes.push_back(
        {result_key(id), encode_record({{"json", result.json}, {"text", result.text}, {"abridged", result.abridged}})});
    // A person knows of these, and they say nothing of the rows, so they raise no alert.
    if (state == "failed" && (item["run"]["stop"] == true || item["trigger"] == "cutover")) return;
    more.writes.push_back(
        {job_.key_of("comparison/last"), encode_record({{"id", id}, {"state", state}, {"ended_at", now}})});
  });
}

}  // namespace millrace
