#include "connectors/http/record_groups.h"

#include <cstring>
#include <utility>

namespace millrace {
namespace {

struct RecordEntry {
  uint64_t ordinal;
  size_t size;
};

template <typename Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string_view take_front(std::string_view& bytes, size_t size) {
  const std::string_view front = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return front;
}

template <typename Plain>
Plain take_plain(std::string_view& bytes) {
  Plain value;
  std::memcpy(&value, take_front(bytes, sizeof value).data(), sizeof value);
  return value;
}

class GroupMapper final : public Mapper {
 public:
  explicit GroupMapper(const FormatSettings& format) : encoder_(make_encoder(format, Metadata::in_value)) {}

  void map(Batch& batch) override {
    encoder_->begin(batch);
    const std::vector<Change>& changes = batch.decoded.changes;
    if (changes.empty()) return;
    Buffer& out = batch.encoded;
    const size_t start = out.size();
    const size_t front_size = sizeof(RecordGroup::Head) + changes.size() * sizeof(RecordEntry);
    out.commit(out.reserve(front_size) + front_size);
    encoder_->encode_lines(changes, out);

    std::string_view lines = out.view().substr(start + front_size);
    char* front = out.data() + start;
    const auto put = [&](const auto& value) { front += bytes_of(value).copy(front, sizeof value); };
    put(RecordGroup::Head{.count = changes.size(), .text_size = lines.size()});
    for (const Change& change : changes)
      put(RecordEntry{change.ordinal, take_front(lines, lines.find('\n') + 1).size()});
  }

 private:
  std::unique_ptr<RecordEncoder> encoder_;
};

class GroupPacker final : public RecordPacker {
 public:
  explicit GroupPacker(Archive archive) : archive_(archive) {}

  void start(std::string_view encoded) override { mapped_ = encoded.empty() ? RecordGroup() : RecordGroup(encoded); }

  size_t take(const Change& /*change*/) override {
    auto [line, ordinal] = mapped_.next();
    const size_t value_size = line.size() - 1;
    if (archive_ == Archive::concatenate) line.remove_suffix(1);
    entries_.append(bytes_of(RecordEntry{ordinal, line.size()}));
    text_.append(line);
    return value_size;
  }

  void drop(const Change& /*change*/) override { mapped_.next(); }

  void close(Buffer& out) override {
    out.append(bytes_of(RecordGroup::Head{entries_.size() / sizeof(RecordEntry), text_.size(), archive_, true}));
    out.append(entries_.view());
    out.append(text_.view());
    entries_.clear();
    text_.clear();
  }

 private:
  Archive archive_;
  RecordGroup mapped_;
  Buffer entries_;
  Buffer text_;
};

}  // namespace

RecordGroup::RecordGroup(std::string_view& encoded)
    : head_(take_plain<Head>(encoded)),
      entries_(take_front(encoded, head_.count * sizeof(RecordEntry))),
      text_(take_front(encoded, head_.text_size)) {}

PostedRecord RecordGroup::next() {
  const auto entry = take_plain<RecordEntry>(entries_);
  return {take_front(text_, entry.size), entry.ordinal};
}

std::unique_ptr<Mapper> make_group_mapper(const FormatSettings& format) {
  return std::make_unique<GroupMapper>(format);
}

std::unique_ptr<RecordPacker> make_group_packer(Archive archive) {
  return std::make_unique<GroupPacker>(archive);
}

void join_records(std::span<const PostedRecord> records, bool as_array, Buffer& body) {
  body.clear();
  if (as_array) body.append("[");
  // The records of a batch lie side by side, and are copied as one.
  std::string_view stretch = records.front().text.substr(0, 0);
  for (const PostedRecord& record : records) {
    if (stretch.data() + stretch.size() == record.text.data()) {
      stretch = {stretch.data(), stretch.size() + record.text.size()};
    } else {
      body.append(std::exchange(stretch, record.text));
    }
  }
  body.append(stretch);
  if (!as_array) return;
  char* line_end = body.data();
  for (const PostedRecord& record : records) {
    line_end += record.text.size();
    *line_end = ',';
  }
  *line_end = ']';
}

}  // namespace millrace
