#include "connectors/http/http_sink.h"

#include <fmt/core.h>

#include "connectors/http/http_options.h"
#include "connectors/http/http_writer.h"
#include "connectors/http/receiver.h"
#include "connectors/http/record_groups.h"
#include "connectors/sink_formats.h"

namespace millrace {
namespace {

class HttpSink final : public Sink {
 public:
  HttpSink(const Settings& settings, const JobFile& job)
      : config_(read_http_options(settings, job)), format_(read_format(settings, job)) {}

  [[nodiscard]] std::string destination() const override { return "Http " + config_.public_name; }

  void check(const SinkRequest& request, std::span<const TablePtr> /*tables*/, Report& report) const override {
    report.attempt(request.lane, [&] {
      return fmt::format("at least once, {}", authorization_of(config_).empty() ? "with no login" : "with a login");
    });
    try {
      try_connecting(config_);
      report.pass(request.lane, fmt::format("connects {} TLS; no request was sent, so the path and login are untried",
                                            config_.tls.mode == TlsMode::disabled ? "without" : "with"));
    } catch (const Failure& failure) {
      // A job that has run before waits for its receiver.
      const bool has_run = !request.stored.head.position.empty();
      (report.*(has_run ? &Report::warn : &Report::fail))(request.lane, failure.cause(), failure.remedy());
    }
  }

  [[nodiscard]] std::unique_ptr<Mapper> make_mapper() const override { return make_group_mapper(format_); }

  [[nodiscard]] std::unique_ptr<SinkWriter> open(const SinkRequest& request) const override {
    return std::make_unique<HttpWriter>(config_, request);
  }

 private:
  HttpConfig config_;
  FormatSettings format_;
};

std::unique_ptr<Sink> make_sink(const Settings& settings, const JobFile& job) {
  return std::make_unique<HttpSink>(settings, job);
}

}  // namespace

const SinkPlugin& http_sink_plugin() {
  static const SinkPlugin plugin{
      .declaration = {"Http", "Posts batches of records to a URL, at least once: see [HTTP](http.md).", http_options()},
      .make = make_sink,
      .make_packer = make_group_packer,
      .is_local = true,
      .is_at_least_once = [](const Settings&) { return true; }};
  return plugin;
}

}  // namespace millrace
