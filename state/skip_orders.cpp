#include "state/skip_orders.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "model/failure.h"
#include "model/file.h"
#include "model/json_text.h"
#include "model/text.h"
#include "state/durable_file.h"
#include "state/letter_file.h"
#include "state/letter_format.h"
#include "state/mark_format.h"

namespace millrace {
namespace {

constexpr std::string_view stop_name = "stop.json";
constexpr std::string_view in_view_suffix = ".skips";

std::string key_of(const std::string& fingerprint) {
  return std::string(skip_order_prefix) + fingerprint;
}

/// Equal rows of one transaction have one fingerprint, so an entry counts its orders.
uint64_t count_in(const Entries& entries, const std::string& key) {
  return parse_number<uint64_t>(entry_of(entries, key).value_or("")).value_or(0);
}

std::vector<Stop> load(const std::filesystem::path& path) {
  std::vector<Stop> stops;
  if (!std::filesystem::exists(path)) return stops;
  const std::string text = read_text_file(path, SIZE_MAX);
  try {
    const auto stored = nlohmann::ordered_json::parse(text);
    require_letter_format(stored.at("format"));
    for (const auto& stop : stored.at("stops")) {
      stops.push_back({stop.at("fingerprint"), stop.at("sink"), stop.at("stopped_at"), stop.at("letter")});
    }
  } catch (const nlohmann::json::exception&) {
    throw Failure(Fault::blocked, path.string() + " is damaged", "remove it, then run the job again");
  }
  return stops;
}

void store(const std::filesystem::path& path, const std::vector<Stop>& stops) {
  nlohmann::ordered_json stored{{"format", letter_format}};
  for (const Stop& stop : stops) {
    stored["stops"].push_back({{"fingerprint", stop.fingerprint},
                               {"sink", stop.sink},
                               {"stopped_at", stop.stopped_at},
                               {"letter", stop.letter}});
  }
  create_folder(path.parent_path());
  replace_file(path, json_text(stored));
}

bool lies_ahead(const Stop& stop, const Mark& mark) {
  return stop.stopped_at >= mark.head.next_ordinal && mark.entries.contains(key_of(stop.fingerprint));
}

}  // namespace

void record_stop(const std::filesystem::path& folder, const DeadLetter& letter) {
  store(folder / stop_name, {{letter.fingerprint, letter.sink, letter.ordinal, encode_letter(letter)}});
}

std::optional<Stop> recorded_stop(const std::filesystem::path& folder) {
  std::vector<Stop> stops = load(folder / stop_name);
  if (stops.empty()) return std::nullopt;
  return std::move(stops.front());
}

void forget_stop(const std::filesystem::path& folder) {
  if (std::filesystem::remove(folder / stop_name)) sync_folder(folder);
}

void order_skip(const std::string& fingerprint, Mark& mark) {
  const std::string key = key_of(fingerprint);
  mark.entries.insert_or_assign(key, std::to_string(count_in(mark.entries, key) + 1));
}

void cancel_skips(const std::filesystem::path& folder, Mark& mark) {
  forget_stop(folder);
  take_entries(mark.entries, skip_order_prefix);
}

void keep_in_view(const std::filesystem::path& folder, const Stop& stop, const Marks& stored) {
  const std::filesystem::path path = lane_file(folder, stop.sink, in_view_suffix);
  std::vector<Stop> stops = load(path);
  const auto mark = stored.find(stop.sink);
  std::erase_if(stops, [&](const Stop& earlier) { return mark == stored.end() || !lies_ahead(earlier, mark->second); });
  stops.push_back(stop);
  store(path, stops);
}

std::vector<std::string> letters_ahead_of(const std::filesystem::path& folder, const std::string& lane,
                                          const std::function<Mark()>& mark) {
  std::vector<Stop> stops = load(lane_file(folder, lane, in_view_suffix));
  const Mark now = stops.empty() ? Mark() : mark();
  std::vector<std::string> letters;
  for (Stop& stop : stops) {
    if (lies_ahead(stop, now)) letters.push_back(std::move(stop.letter));
  }
  return letters;
}

SkipOrders::SkipOrders(Entries& entries) : orders_(take_entries(entries, skip_order_prefix)) {}

EntryChanges SkipOrders::use(const DeadLetter& letter) {
  if (orders_.empty()) return {};
  const std::string key = key_of(letter.fingerprint);
  const uint64_t count = count_in(orders_, key);
  if (count == 0) return {};
  const std::string& left = orders_[key] = std::to_string(count - 1);
  return {{key, count == 1 ? std::nullopt : std::optional(left)}};
}

}  // namespace millrace
