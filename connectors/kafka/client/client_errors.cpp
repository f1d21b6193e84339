#include "connectors/kafka/client/client_errors.h"

#include <algorithm>
#include <initializer_list>

namespace millrace {
namespace {

struct Advice {
  Fault fault;
  std::string_view remedy;
};

constexpr Advice unreachable{
    Fault::transient,
    "check bootstrap.servers, that the brokers are up, and whether their listener wants TLS or a login"};

bool mentions(std::string_view detail, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return detail.find(word) != std::string_view::npos; });
}

// librdkafka uses the same codes for a refusal as for a connection that broke during the handshake or the login.
Advice advise_on_connection(std::string_view detail) {
  if (!mentions(detail, {"certificate verify", " certificate", "unknown ca"})) return unreachable;
  return {Fault::blocked,
          "give the authority that signed the broker's certificate as tls.ca_file, connect by a name in that "
          "certificate, and give tls.cert_file and tls.key_file if the broker asks for them"};
}

Advice advise_on_login(std::string_view detail) {
  if (mentions(detail, {"transport failure", "Timed out", "Disconnected", "handle destroyed"})) return unreachable;
  return {Fault::blocked, "check the username, the password and sasl_mechanism against the broker's listener"};
}

Advice advise(rd_kafka_resp_err_t code, std::string_view detail) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__SSL: return advise_on_connection(detail);
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED: return advise_on_login(detail);
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return {Fault::blocked,
              "grant the user Write on a sink's topics, Read and Write on its marks_topic, and Read on a source's "
              "topics; create a sink's missing topics by hand, or grant Create"};
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
      return {Fault::blocked, "grant the user Read on that group, or set consumer.group to one that it may use"};
    case RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID:
    case RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION:
      return {Fault::transient, "stop the group's other consumers, or give the job a consumer.group of its own"};
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR__LOG_TRUNCATION:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE: return {Fault::transient, "check the topic's retention"};
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return {Fault::blocked, "grant the user Write on the transactional ids that start with transaction_prefix"};
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return {Fault::blocked, "grant the user Write on the job's topics, and IdempotentWrite on a cluster before 2.8"};
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
      return {Fault::blocked,
              "lower transaction.timeout.ms in kafka.config to the broker's transaction.max.timeout.ms"};
    case RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR:
      return {Fault::blocked, "lower topic_replication_factor, or start more brokers"};
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
      return {Fault::blocked, "create the topic by hand, or change the options that name and shape it"};
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
      return {Fault::blocked,
              "a compacted topic needs keys: set partition_key_fields, or the topic's cleanup.policy; "
              "Debezium's truncates have none, and debezium.skipped.operations = t leaves them out"};
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP: return {Fault::blocked, "set this machine's clock, or the broker's"};
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_FOR_MESSAGE_FORMAT:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE: return {Fault::blocked, "use brokers of Kafka 2.4 or later"};
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      return {Fault::transient, "if the topic was deleted, its records are gone, and a sink creates it again"};
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
      return {Fault::transient,
              "start as many brokers as their transaction.state.log.replication.factor and "
              "offsets.topic.replication.factor ask for, or lower these and transaction.state.log.min.isr"};
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND:
      return {Fault::transient, "check that each partition has a leader, and min.insync.replicas replicas in sync"};
    // The library would pass over such a batch. Its checksum was right, so fetching it again cannot help.
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
      return {Fault::blocked, "mend the producer, and move past its batch with `millrace state set JOB --offsets`"};
    case RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE:
      return {Fault::environment, "raise the limits on threads and open files, then run the job again"};
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
      return {Fault::transient, "if transactions keep timing out, raise transaction.timeout.ms in kafka.config"};
    default: return unreachable;
  }
}

}  // namespace

Failure kafka_failure(std::string_view action, rd_kafka_resp_err_t code, std::string_view detail) {
  const Advice advice = advise(code, detail);
  return {advice.fault,
          "cannot " + std::string(action) + ": " + std::string(detail.empty() ? rd_kafka_err2str(code) : detail),
          std::string(advice.remedy)};
}

}  // namespace millrace
