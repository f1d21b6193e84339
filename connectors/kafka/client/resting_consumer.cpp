#include "connectors/kafka/client/resting_consumer.h"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

constexpr std::chrono::milliseconds patient_wait{3000};
/// Outlasts the fetch that the patient client had sent when it was last stopped.
constexpr std::chrono::milliseconds lull = patient_wait + std::chrono::seconds(1);

}  // namespace

RestingConsumer::RestingConsumer(const KafkaClientConfig& config, const KafkaConsumer::Tuning& tuning,
                                 std::stop_token stop)
    : config_(config), tuning_(tuning), stop_(std::move(stop)), quick_(config, tuning, stop_) {}

void RestingConsumer::start(size_t slot, const TopicPartition& partition, int64_t offset) {
  wake();
  quick_.start(slot, partition, offset);
}

void RestingConsumer::stop(const TopicPartition& partition) {
  wake();
  quick_.stop(partition);
}

bool RestingConsumer::poll(int timeout_ms, const KafkaConsumer::Use& use) {
  if (state_ == State::resting) {
    if (!patient_->poll(timeout_ms, use)) return false;
    state_ = State::stirred;
    last_news_ = Clock::now();
    return true;
  }
  if (state_ == State::stirred) {
    if (Clock::now() - last_news_ < std::chrono::milliseconds(KafkaClient::slice_ms))
      return patient_->poll(std::min(timeout_ms, KafkaClient::slice_ms), use);
    wake();
  }
  const bool any = quick_.poll(timeout_ms, use);
  if (any) {
    wake();
  } else if (Clock::now() - last_news_ > lull) {
    doze();
  }
  return any;
}

void RestingConsumer::doze() {
  if (state_ == State::awake) {
    if (!patient_)
      patient_.emplace(config_, KafkaConsumer::Tuning{tuning_.memory, tuning_.partitions, patient_wait}, stop_);
    patient_->start_after(quick_);
    state_ = State::dozing;
  }
  const KafkaConsumer::Use drop = [](size_t /*slot*/, const rd_kafka_message_t& /*message*/) {};
  if (!patient_->poll(0, drop) || !patient_->has_ends_of(quick_)) return;
  quick_.stop_all();
  state_ = State::resting;
}

void RestingConsumer::wake() {
  last_news_ = Clock::now();
  const State former = std::exchange(state_, State::awake);
  if (former == State::awake) return;
  if (former != State::dozing) quick_.start_after(*patient_);
  patient_->stop_all();
}

}  // namespace millrace
