#pragma once

#include "connectors/spread/divisible.h"
#include "connectors/vitess/vitess_config.h"

namespace millrace::vitess {

/// A part for each shard, under its name.
class ShardParts final : public Divisible {
 public:
  /// `config` must outlive it.
  explicit ShardParts(const Config& config) : config_(&config) {}

  [[nodiscard]] std::vector<std::string> parts_of(const Mark& whole) const override;
  [[nodiscard]] Mark cut(const Mark& whole, const std::string& part) const override;
  void join(Mark& whole, const std::map<std::string, Mark>& parts) const override;
  /// A reshard is not that: each part meets it in its own log.
  [[nodiscard]] bool has_outgrown(const Mark& whole) const override;
  [[nodiscard]] bool repeats_statements() const override { return true; }

 private:
  const Config* config_;
};

}  // namespace millrace::vitess
