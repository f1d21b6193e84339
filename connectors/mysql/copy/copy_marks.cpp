#include "connectors/mysql/copy/copy_marks.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "codecs/text/stored_json.h"
#include "model/failure.h"

namespace millrace {
namespace {

using Json = nlohmann::json;

// "copy" is there if copying is automatic; `copy/["database","table"]` is "done", "left out", or a CopyMark.
constexpr const char* automatic_key = "copy";
constexpr std::string_view table_keys = "copy/";
constexpr const char* done = "done";
constexpr const char* left_out = "left out";

[[noreturn]] void throw_damaged_entry(const std::string& key) {
  throw Failure(Fault::blocked, "the stored progress " + key + " is damaged", "restore the job's state");
}

CopyMark decode(const std::string& key, const Json& fields) {
  CopyMark mark{fields.at("again"), fields.at("frontier"), fields.at("key"), fields.at("rows")};
  // These go into SQL.
  for (const std::string& part : mark.frontier) {
    if (part.find_first_not_of("0123456789abcdef-:. ") != std::string::npos) throw_damaged_entry(key);
  }
  return mark;
}

}  // namespace

CopyMarks::CopyMarks(const Entries& entries) : automatic_(entries.contains(automatic_key)) {
  for (const auto& [key, value] : entries) {
    if (!key.starts_with(table_keys)) continue;
    try {
      const TableName name = table_of_entry(table_keys, key);
      if (value == done) {
        finished_.insert(name);
      } else if (value == left_out) {
        left_out_.insert(name);
      } else {
        unfinished_[name] = decode(key, parse_stored(value));
      }
    } catch (const Json::exception&) {
      throw_damaged_entry(key);
    }
  }
}

void CopyMarks::make_automatic() {
  automatic_ = true;
  changes_[automatic_key] = "automatic";
}

void CopyMarks::put(const TableName& name, const CopyMark& mark) {
  // Some frontier must be there, since a transaction that is delivered in parts is counted by whether one is.
  const KeyValue frontier = mark.secret ? KeyValue(mark.frontier.size(), "00") : mark.frontier;
  changes_[table_entry_key(table_keys, name)] =
      Json{{"again", mark.again || mark.secret}, {"frontier", frontier}, {"key", mark.key}, {"rows", mark.rows}}.dump();
  unfinished_[name] = mark;
  finished_.erase(name);
}

void CopyMarks::finish(const TableName& name) {
  if (!automatic_) {
    forget(name);
    return;
  }
  if (finished_.insert(name).second) changes_[table_entry_key(table_keys, name)] = done;
  unfinished_.erase(name);
}

void CopyMarks::forget(const TableName& name) {
  if (knows(name)) changes_[table_entry_key(table_keys, name)] = std::nullopt;
  finished_.erase(name);
  unfinished_.erase(name);
}

void CopyMarks::leave_out(const TableName& name) {
  forget(name);
  left_out_.insert(name);
  changes_[table_entry_key(table_keys, name)] = left_out;
}

EntryChanges CopyMarks::take_changes() {
  return std::exchange(changes_, {});
}

bool CopyMarks::is_copy_entry(const std::string& key) {
  return key == automatic_key || key.starts_with(table_keys);
}

}  // namespace millrace
