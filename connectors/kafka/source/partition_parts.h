#pragma once

#include "connectors/kafka/source/source_config.h"
#include "connectors/spread/divisible.h"

namespace millrace {

/// A part for each partition, named as "topic-7".
class PartitionParts final : public Divisible {
 public:
  /// `config` must outlive it.
  explicit PartitionParts(const KafkaSourceConfig& config) : config_(&config) {}

  [[nodiscard]] std::vector<std::string> parts_of(const Mark& whole) const override;
  [[nodiscard]] Mark cut(const Mark& whole, const std::string& part) const override;
  void join(Mark& whole, const std::map<std::string, Mark>& parts) const override;
  [[nodiscard]] bool has_outgrown(const Mark& whole) const override;
  [[nodiscard]] bool repeats_statements() const override { return false; }

 private:
  const KafkaSourceConfig* config_;
};

}  // namespace millrace
