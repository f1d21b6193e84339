#include "connectors/kafka/client/client.h"

#include <absl/strings/str_replace.h>

#include <array>
#include <thread>
#include <utility>

#include "connectors/kafka/client/client_errors.h"
#include "connectors/kafka/client/client_properties.h"
#include "connectors/kafka/client/trust_store.h"
#include "model/job_log.h"
#include "model/log.h"

namespace millrace {
namespace {

KafkaProperties common_defaults() {
  return {
      {"allow.auto.create.topics", "false"},
      {"client.id", "millrace"},
      {"enable.metrics.push", "false"},
      // The library also waits this long between steps of an ordinary start.
      {"reconnect.backoff.ms", "20"},
      {"reconnect.backoff.max.ms", "1000"},
      {"retry.backoff.ms", "10"},
      {"socket.keepalive.enable", "true"},
      {"socket.nagle.disable", "true"},
      // How long a deleted topic passes for one that is just being created.
      {"topic.metadata.propagation.max.ms", "3000"},
  };
}

Failure unusable_settings(const std::string& detail) {
  std::string remedy = "correct kafka.config or the tls block";
  if (detail.find("PKCS") != std::string::npos) remedy = "check ssl.keystore.password, or " + std::string(jks_remedy);
  return {Fault::blocked, "cannot set up the Kafka client: " + detail, std::move(remedy)};
}

}  // namespace

KafkaClient::KafkaClient(rd_kafka_type_t type, const KafkaClientConfig& config, KafkaProperties properties,
                         std::stop_token stop, OnDelivery on_delivery)
    : servers_(config.servers), stop_(std::move(stop)), on_delivery_(std::move(on_delivery)) {
  properties.merge(common_defaults());
  for (const auto& [name, value] : config.properties) properties[name] = value;
  properties["bootstrap.servers"] = servers_;
  add_credentials(config, properties);
  debugging_ = properties.contains("debug");
  log_ = thread_log();

  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> conf(rd_kafka_conf_new());
  std::array<char, 512> error{};
  for (const auto& [name, value] : properties) {
    if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), error.data(), error.size()) != RD_KAFKA_CONF_OK) {
      throw unusable_settings(without_secrets(error.data()));
    }
  }
  set_callbacks(conf.get());
  handle_.reset(rd_kafka_new(type, conf.get(), error.data(), error.size()));
  if (!handle_ && rd_kafka_last_error() == RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE) {
    throw failure("set up the client", RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE, error.data());
  }
  if (!handle_) throw unusable_settings(without_secrets(error.data()));
  std::ignore = conf.release();
}

void KafkaClient::add_credentials(const KafkaClientConfig& config, KafkaProperties& properties) {
  if (properties.contains("sasl.username") && !properties.contains("sasl.password")) {
    properties["sasl.password"] = config.password.reveal();
  }
  if (!config.trust_store.empty()) {
    properties["ssl.ca.pem"] = read_trust_store(config.trust_store, config.trust_store_password);
  }
  for (const auto& [name, value] : properties) {
    if (is_secret_property(name) && !value.empty()) secrets_.push_back(value);
  }
}

void KafkaClient::set_callbacks(rd_kafka_conf_t* conf) {
  rd_kafka_conf_set_opaque(conf, this);
  rd_kafka_conf_set_error_cb(conf, [](rd_kafka_t*, int code, const char* detail, void* self) {
    static_cast<KafkaClient*>(self)->note_error(static_cast<rd_kafka_resp_err_t>(code), detail);
  });
  // Whatever matters in the library's log also comes as an error, so it is shown only on request.
  rd_kafka_conf_set_log_cb(conf, [](const rd_kafka_t* handle, int, const char* facility, const char* line) {
    const auto* self = static_cast<const KafkaClient*>(rd_kafka_opaque(handle));
    if (!self->debugging_) return;
    const LogScope scope(self->log_);
    log_info(self->without_secrets(std::string("librdkafka ") + facility + ": " + line));
  });
  if (!on_delivery_) return;
  rd_kafka_conf_set_dr_msg_cb(conf, [](rd_kafka_t*, const rd_kafka_message_t* message, void* self) {
    static_cast<KafkaClient*>(self)->on_delivery_(*message);
  });
}

void KafkaClient::note_error(rd_kafka_resp_err_t code, const char* detail) {
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    all_down_ = true;
  } else if (!refused_ && code != RD_KAFKA_RESP_ERR__FATAL) {
    trouble_ = {code, detail};
    refused_ = kafka_failure({}, code, detail).fault() != Fault::transient;
  }
}

KafkaTopic KafkaClient::topic(const std::string& name) const {
  KafkaTopic topic(rd_kafka_topic_new(handle(), name.c_str(), nullptr));
  if (!topic) throw failure("use the topic " + name, rd_kafka_last_error());
  return topic;
}

void KafkaClient::await(std::string_view action, const Patience& patience, const std::function<bool()>& done) {
  const auto start = std::chrono::steady_clock::now();
  // A connection that was lost before this wait may be back.
  rd_kafka_poll(handle(), 0);
  all_down_ = false;
  while (!done()) {
    throw_if_refused(action);
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > patience.limit || (all_down_ && waited > patience.grace)) throw connection_failure(action);
    if (stop_.stop_requested() && waited > patience.grace) {
      throw Failure(Fault::transient, "stopped while waiting to " + std::string(action));
    }
  }
  trouble_ = {};
  refused_ = false;
  note_answer();
}

void KafkaClient::throw_if_refused(std::string_view action) {
  rd_kafka_poll(handle(), 0);
  if (refused_) throw connection_failure(action);
}

Failure KafkaClient::connection_failure(std::string_view action) const {
  Failure found = failure(action, trouble_.code, trouble_.detail.c_str());
  if (!has_been_answered_) return found;
  // The library reconnects with the password and the certificates that it began with. A new client reads them again.
  return {Fault::transient, found.cause(), found.remedy()};
}

void KafkaClient::await_polling(std::string_view action, const Patience& patience, const std::function<bool()>& done) {
  std::chrono::milliseconds pause(2);
  await(action, patience, [&] {
    if (done()) return true;
    std::this_thread::sleep_for(pause);
    pause = std::min(pause * 2, std::chrono::milliseconds(slice_ms));
    return false;
  });
}

Failure KafkaClient::failure(std::string_view action, rd_kafka_resp_err_t code, const char* detail) const {
  return kafka_failure(action, code, without_secrets(detail == nullptr ? "" : detail)).at("Kafka at " + servers_);
}

void KafkaClient::throw_unless_transient(std::string_view action, rd_kafka_resp_err_t code) const {
  Failure found = failure(action, code);
  if (found.fault() != Fault::transient) throw std::move(found);
}

std::string KafkaClient::without_secrets(std::string text) const {
  for (const std::string& secret : secrets_) absl::StrReplaceAll({{secret, "[secret]"}}, &text);
  return text;
}

}  // namespace millrace
