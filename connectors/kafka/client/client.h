#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/kafka/client/client_config.h"
#include "connectors/kafka/client/handles.h"
#include "model/failure.h"

namespace millrace {

class JobLog;

/// How long one wait may last.
struct Patience {
  std::chrono::milliseconds limit = std::chrono::seconds(15);
  /// How long it goes on although the job is stopping or every broker is down.
  std::chrono::milliseconds grace = std::chrono::milliseconds(0);
};

/// A librdkafka handle whose waits can be stopped, and whose errors become Failures without secrets. For one thread.
class KafkaClient {
 public:
  using OnDelivery = std::function<void(const rd_kafka_message_t&)>;
  /// How long a wait blocks in the library before it looks for a stop or an error.
  static constexpr int slice_ms = 50;

  /// Connects on first use. `properties` yield to those of `config`; `on_delivery` must not throw.
  KafkaClient(rd_kafka_type_t type, const KafkaClientConfig& config, KafkaProperties properties, std::stop_token stop,
              OnDelivery on_delivery = {});
  KafkaClient(const KafkaClient&) = delete;
  KafkaClient& operator=(const KafkaClient&) = delete;
  ~KafkaClient() = default;

  [[nodiscard]] rd_kafka_t* handle() const { return handle_.get(); }
  [[nodiscard]] KafkaTopic topic(const std::string& name) const;

  /// Calls `done`, which should block for about a slice, until it returns true. Throws once patience runs out, and at
  /// once for a refused login or certificate. `action` reads like "read the topic orders".
  void await(std::string_view action, const Patience& patience, const std::function<bool()>& done);
  /// Like `await`, for a condition that must be asked for again and again.
  void await_polling(std::string_view action, const Patience& patience, const std::function<bool()>& done);

  /// For a caller that waits by itself: says that a broker has answered, and throws for a refused login or certificate.
  void note_answer() { has_been_answered_ = true; }
  void throw_if_refused(std::string_view action);

  [[nodiscard]] Failure failure(std::string_view action, rd_kafka_resp_err_t code, const char* detail = nullptr) const;
  /// Throws that Failure, unless asking again may help.
  void throw_unless_transient(std::string_view action, rd_kafka_resp_err_t code) const;

 private:
  struct Trouble {
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__TIMED_OUT;
    std::string detail = "the brokers do not answer";
  };

  void add_credentials(const KafkaClientConfig& config, KafkaProperties& properties);
  void set_callbacks(rd_kafka_conf_t* conf);
  void note_error(rd_kafka_resp_err_t code, const char* detail);
  [[nodiscard]] Failure connection_failure(std::string_view action) const;
  [[nodiscard]] std::string without_secrets(std::string text) const;

  std::string servers_;
  std::stop_token stop_;
  OnDelivery on_delivery_;
  std::vector<std::string> secrets_;
  bool debugging_ = false;
  /// For the library's own threads.
  std::shared_ptr<JobLog> log_;
  Trouble trouble_;
  bool refused_ = false;
  bool all_down_ = false;
  bool has_been_answered_ = false;
  /// Last, since its callbacks use the rest.
  Owned<rd_kafka_t, rd_kafka_destroy> handle_;
};

}  // namespace millrace
