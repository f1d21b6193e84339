#pragma once

#include <string>
#include <utility>

#include "model/batch.h"

namespace millrace::vitess {

/// The decoder of every run that Vitess yields.
class ShardRuns : public RunDecoder {
 public:
  explicit ShardRuns(std::string shard) : shard_(std::move(shard)) {}

  [[nodiscard]] const std::string& shard() const { return shard_; }

 private:
  std::string shard_;
};

}  // namespace millrace::vitess
