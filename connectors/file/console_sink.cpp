#include "connectors/file/console_sink.h"

#include <unistd.h>

#include <chrono>
#include <mutex>
#include <utility>

#include "connectors/file/line_mapper.h"
#include "connectors/file/line_packer.h"
#include "connectors/sink_formats.h"
#include "connectors/sink_options.h"
#include "model/clock.h"
#include "model/file.h"

namespace millrace {
namespace {

struct ConsoleSettings {
  bool print;
  std::chrono::milliseconds delay;
};

class ConsoleWriter final : public SinkWriter {
 public:
  ConsoleWriter(const ConsoleSettings& settings, SinkRequest request)
      : settings_(settings), request_(std::move(request)), out_(File::duplicate(STDOUT_FILENO, "standard output")) {}

  [[nodiscard]] const Mark& resume_mark() const override { return request_.stored; }

  void write(const Batch& batch) override {
    std::string_view lines = batch.encoded.view();
    while (settings_.delay.count() > 0 && !lines.empty() && !request_.stop.stop_requested()) {
      const size_t length = lines.find('\n') + 1;
      print(lines.substr(0, length));
      lines.remove_prefix(length);
      sleep_unless_stopped(settings_.delay, request_.stop);
    }
    print(lines);
  }

  void commit(MarkUpdate& /*update*/, bool /*last*/) override {}

 private:
  void print(std::string_view lines) {
    if (!settings_.print) return;
    // A write to a pipe may be split, and several lanes may print.
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    out_.write(lines);
  }

  ConsoleSettings settings_;
  SinkRequest request_;
  File out_;
};

class ConsoleSink final : public Sink {
 public:
  ConsoleSink(const Settings& settings, const JobFile& job)
      : format_(read_format(settings, job)),
        settings_{settings.boolean("log.print.data"), settings.duration("log.print.delay.ms")} {}

  [[nodiscard]] std::string destination() const override { return "Console"; }

  void check(const SinkRequest& request, std::span<const TablePtr> /*tables*/, Report& report) const override {
    report.pass(request.lane, "at least once: after a crash, the last changes may be printed again");
  }

  [[nodiscard]] std::unique_ptr<Mapper> make_mapper() const override { return std::make_unique<LineMapper>(format_); }

  [[nodiscard]] std::unique_ptr<SinkWriter> open(const SinkRequest& request) const override {
    return std::make_unique<ConsoleWriter>(settings_, request);
  }

 private:
  FormatSettings format_;
  ConsoleSettings settings_;
};

std::vector<Option> console_options() {
  return {
      {.name = "log.print.data",
       .type = OptionType::boolean,
       .fallback = "true",
       .help = "With `false`, changes are read and counted but not printed."},
      {.name = "log.print.delay.ms", .type = OptionType::duration, .fallback = "0", .help = "A pause after each line."},
      {.name = "multi_table_sink_replica", .help = "One writer prints every table.", .support = Support::foreign},
  };
}

}  // namespace

const SinkPlugin& console_sink_plugin() {
  static const SinkPlugin plugin{
      .declaration = {"Console", "Prints one record a line on standard output, at least once.",
                      joined({record_sink_options(), console_options()})},
      .make = [](const Settings& settings, const JobFile& job) -> std::unique_ptr<Sink> {
        return std::make_unique<ConsoleSink>(settings, job);
      },
      .make_packer = make_line_packer,
      .is_local = true,
      .is_at_least_once = [](const Settings&) { return true; }};
  return plugin;
}

}  // namespace millrace
