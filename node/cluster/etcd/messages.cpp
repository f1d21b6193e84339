#include "node/cluster/etcd/messages.h"

#include <functional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "model/failure.h"

// Field numbers are those of etcd's rpc.proto and kv.proto.

namespace millrace::etcd {
namespace {

using Reader = protozero::pbf_reader;

/// Builds one message.
class Message {
 public:
  Message& text(uint32_t field, std::string_view value) {
    protozero::pbf_writer(bytes_).add_bytes(field, value.data(), value.size());
    return *this;
  }
  Message& number(uint32_t field, int64_t value) {
    protozero::pbf_writer(bytes_).add_int64(field, value);
    return *this;
  }
  Message& message(uint32_t field, const Message& value) { return text(field, value.bytes_); }
  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

/// Calls `read` at each field that is a number or has a length, with the one or the other.
void each_field(std::string_view bytes, const std::function<void(uint32_t, int64_t, std::string_view)>& read) {
  try {
    for (Reader reader(bytes.data(), bytes.size()); reader.next();) {
      const uint32_t field = reader.tag();
      if (reader.wire_type() == protozero::pbf_wire_type::varint) {
        read(field, reader.get_int64(), {});
      } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        const protozero::data_view view = reader.get_view();
        read(field, 0, {view.data(), view.size()});
      } else {
        reader.skip();
      }
    }
  } catch (const protozero::exception&) {
    throw Failure(Fault::transient, "a reply of etcd cannot be read", "check that etcd.endpoints names etcd");
  }
}

int64_t number_at(std::string_view bytes, uint32_t wanted) {
  int64_t value = 0;
  each_field(bytes, [&](uint32_t field, int64_t number, std::string_view) {
    if (field == wanted) value = number;
  });
  return value;
}

void each_at(std::string_view bytes, uint32_t wanted, const std::function<void(std::string_view)>& read) {
  each_field(bytes, [&](uint32_t field, int64_t, std::string_view text) {
    if (field == wanted) read(text);
  });
}

KeyValue read_entry(std::string_view bytes) {
  KeyValue entry;
  each_field(bytes, [&](uint32_t field, int64_t number, std::string_view text) {
    if (field == 1) entry.key = text;
    if (field == 2) entry.created = number;
    if (field == 3) entry.modified = number;
    if (field == 5) entry.value = text;
    if (field == 6) entry.lease = number;
  });
  return entry;
}

/// The first key past all that begin with `prefix`, which is UTF-8 and not empty.
std::string end_of(std::string_view prefix) {
  std::string end(prefix);
  ++end.back();
  return end;
}

Message range_of(std::string_view prefix) {
  return Message().text(1, prefix).text(2, end_of(prefix));
}

}  // namespace

Condition modified_at(std::string_view key, int64_t revision) {
  constexpr int64_t target_mod = 2;
  return {Message().number(2, target_mod).text(3, key).number(6, revision).take()};
}

Condition leased_to(std::string_view key, int64_t lease) {
  constexpr int64_t target_lease = 4;
  return {Message().number(2, target_lease).text(3, key).number(8, lease).take()};
}

Condition none_created_after(std::string_view prefix, int64_t revision) {
  constexpr int64_t less = 2;
  constexpr int64_t target_create = 1;
  Message compare;
  compare.number(1, less).number(2, target_create).text(3, prefix).number(5, revision + 1).text(64, end_of(prefix));
  return {compare.take()};
}

Operation get(std::string_view key) {
  return {Message().message(1, Message().text(1, key)).take()};
}

Operation get_prefix(std::string_view prefix) {
  return {Message().message(1, range_of(prefix)).take()};
}

Operation put(std::string_view key, std::string_view value, int64_t lease) {
  return {Message().message(2, Message().text(1, key).text(2, value).number(3, lease)).take()};
}

Operation erase(std::string_view key) {
  return {Message().message(3, Message().text(1, key)).take()};
}

Operation erase_prefix(std::string_view prefix) {
  return {Message().message(3, range_of(prefix)).take()};
}

std::string Transaction::request() const {
  Message message;
  for (const Condition& condition : conditions) message.text(1, condition.bytes);
  for (const Operation& operation : then) message.text(2, operation.bytes);
  for (const Operation& operation : otherwise) message.text(3, operation.bytes);
  return message.take();
}

Operation Transaction::nested() const {
  return {Message().text(4, request()).take()};
}

Outcome read_outcome(std::string_view response) {
  Outcome outcome;
  const auto read_range = [&](std::string_view range) {
    each_at(range, 2, [&](std::string_view entry) { outcome.found.push_back(read_entry(entry)); });
  };
  each_field(response, [&](uint32_t field, int64_t number, std::string_view text) {
    if (field == 1) outcome.revision = number_at(text, 3);
    if (field == 2) outcome.succeeded = number != 0;
    if (field == 3) each_at(text, 1, read_range);
  });
  return outcome;
}

std::string lease_request(int64_t number) {
  return Message().number(1, number).take();
}

Lease read_lease(std::string_view response) {
  return {.id = number_at(response, 2), .seconds = number_at(response, 3)};
}

std::string login_request(std::string_view username, std::string_view password) {
  return Message().text(1, username).text(2, password).take();
}

std::string read_token(std::string_view response) {
  std::string token;
  each_at(response, 2, [&](std::string_view text) { token = text; });
  return token;
}

std::string watch_request(std::string_view prefix, int64_t first_revision) {
  return Message().message(1, range_of(prefix).number(3, first_revision)).take();
}

WatchReply read_watch_reply(std::string_view response) {
  WatchReply reply{.cancelled = number_at(response, 4) != 0};
  each_at(response, 11, [&](std::string_view event) {
    each_at(event, 2, [&](std::string_view entry) {
      reply.events.push_back({.entry = read_entry(entry), .erased = number_at(event, 1) == 1});
    });
  });
  return reply;
}

}  // namespace millrace::etcd
