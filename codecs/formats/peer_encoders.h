#pragma once

#include <memory>
#include <utility>

#include "codecs/formats/format_settings.h"
#include "codecs/formats/image_views.h"
#include "codecs/formats/log_facts.h"
#include "codecs/formats/statement_kind.h"
#include "model/plan_cache.h"

// The formats of other products, as docs/formats.md describes them.

namespace millrace {

/// What their encoders share. A `Plan` is made from one table version and the settings.
template <typename Plan>
class PeerEncoder : public RecordEncoder {
 public:
  explicit PeerEncoder(FormatSettings settings) : settings_(std::move(settings)) {}

  void begin(Batch& batch) override {
    drop_old_names(batch.decoded.changes);
    log_.begin(batch);
  }

 protected:
  Plan& plan_of(const Table& table) {
    return plans_.get(table, [&](const Table& version) { return Plan(version, settings_); });
  }

  FormatSettings settings_;
  PlanCache<Plan> plans_;
  ImageViews images_;
  LogFacts log_;
};

std::unique_ptr<RecordEncoder> make_canal_encoder(const FormatSettings& settings);
std::unique_ptr<RecordEncoder> make_debezium_encoder(const FormatSettings& settings);
std::unique_ptr<RecordEncoder> make_maxwell_encoder(const FormatSettings& settings);

}  // namespace millrace
