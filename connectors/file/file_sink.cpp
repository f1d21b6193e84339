#include "connectors/file/file_sink.h"

#include <fmt/core.h>
#include <unistd.h>

#include "connectors/file/file_writer.h"
#include "connectors/file/line_mapper.h"
#include "connectors/file/line_packer.h"
#include "connectors/sink_formats.h"
#include "connectors/sink_options.h"
#include "model/failure.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

std::string check_path(const fs::path& path) {
  std::error_code unreadable;
  fs::path existing = path;
  while (!fs::exists(existing, unreadable) && existing.has_relative_path()) existing = existing.parent_path();
  if (existing == path && !fs::is_regular_file(path, unreadable)) {
    throw Failure(Fault::blocked, path.string() + " is not a regular file",
                  "name a file; for a pipe or a device, use the Console sink");
  }
  if (existing != path && !fs::is_directory(existing, unreadable)) {
    throw Failure(Fault::blocked, existing.string() + " is not a folder", "choose another path");
  }
  if (::access(existing.c_str(), W_OK) != 0) throw system_failure("write to " + existing.string());
  return fmt::format("{} {}", existing == path ? "appends to" : "creates", path.string());
}

class FileSink final : public Sink {
 public:
  FileSink(const Settings& settings, const JobFile& job)
      : path_(settings.path("path")),
        name_(fs::path(settings.text("path")).lexically_normal()),
        format_(read_format(settings, job)) {}

  [[nodiscard]] std::string destination() const override { return "LocalFile " + name_; }
  [[nodiscard]] std::string remains(const std::string& /*job*/) const override {
    return "The file " + path_.string() + " stays as it is.";
  }

  void check(const SinkRequest& request, std::span<const TablePtr> /*tables*/, Report& report) const override {
    report.attempt(request.lane, [&] { return check_path(path_); });
  }

  [[nodiscard]] std::unique_ptr<Mapper> make_mapper() const override { return std::make_unique<LineMapper>(format_); }

  [[nodiscard]] std::unique_ptr<SinkWriter> open(const SinkRequest& request) const override {
    return std::make_unique<FileWriter>(path_, request);
  }

 private:
  fs::path path_;
  /// As the job file has it, so that the job's folder can move.
  std::string name_;
  FormatSettings format_;
};

std::vector<Option> file_options() {
  return {{.name = "path",
           .type = OptionType::path,
           .help = "The file. It and its folder are created if they are missing.",
           .required = true}};
}

}  // namespace

const SinkPlugin& file_sink_plugin() {
  static const SinkPlugin plugin{.declaration = {"LocalFile", "Appends one record a line to a file, exactly once.",
                                                 joined({file_options(), record_sink_options()})},
                                 .make = [](const Settings& settings, const JobFile& job) -> std::unique_ptr<Sink> {
                                   return std::make_unique<FileSink>(settings, job);
                                 },
                                 .make_packer = make_line_packer,
                                 .is_local = true};
  return plugin;
}

}  // namespace millrace
