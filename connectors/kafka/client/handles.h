#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>
#include <string_view>

namespace millrace {

template <auto Destroy>
struct Destroyer {
  void operator()(auto* object) const { Destroy(object); }
};

/// Owns an object of a C library.
template <typename Object, auto Destroy>
using Owned = std::unique_ptr<Object, Destroyer<Destroy>>;

using KafkaError = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;
using KafkaEvent = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
using KafkaHeaders = Owned<rd_kafka_headers_t, rd_kafka_headers_destroy>;
using KafkaMessage = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;
using KafkaQueue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using KafkaTopic = Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>;

/// A key, a value or a header as the library gives it. Kafka's null is empty.
inline std::string_view view_of(const void* data, size_t size) {
  return {static_cast<const char*>(data), data == nullptr ? 0 : size};
}

}  // namespace millrace
