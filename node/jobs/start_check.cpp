#include "node/jobs/start_check.h"

#include <chrono>
#include <future>
#include <nlohmann/json.hpp>
#include <utility>

#include "connectors/precheck.h"
#include "model/file.h"
#include "model/job_log.h"
#include "model/log.h"
#include "node/errand.h"
#include "node/store/record_format.h"
#include "operations/findings.h"
#include "state/durable_file.h"

namespace millrace {

bool pass_precheck(const std::shared_ptr<const Job>& job, Marks stored, const std::function<bool()>& is_wanted) {
  std::future<Report> report =
      start_errand(with_this_log([job, stored = std::move(stored)] { return precheck(*job, stored); }));
  // The pace also bounds how many checks that no one wants can pile up.
  while (report.wait_for(std::chrono::seconds(1)) != std::future_status::ready) {
    if (!is_wanted()) return false;
  }
  require_passed(report.get());
  return true;
}

void DisplacementNote::write(const JobRecord& job, const Failure& failure) const try {
  replace_file(path_,
               encode_record({{"starts", job.starts}, {"cause", failure.cause()}, {"remedy", failure.remedy()}}));
} catch (const std::exception&) {
  log_warning(Failure::current().cause() + "; pause the job, or it runs again when the node restarts");
}

std::optional<Failure> DisplacementNote::read(const JobRecord& job) const try {
  constexpr size_t most_bytes = size_t{1} << 20;
  if (!std::filesystem::exists(path_)) return std::nullopt;
  const Json note = decode_record({path_.string(), read_text_file(path_, most_bytes)});
  if (note.at("starts") != job.starts) return std::nullopt;
  return Failure(Fault::displaced, note.at("cause").get<std::string>(), note.at("remedy").get<std::string>());
} catch (const std::exception&) {
  return Failure(Fault::displaced, "another run may have taken the job over", "if none has, resume the job");
}

void DisplacementNote::remove() const {
  std::filesystem::remove(path_);
}

}  // namespace millrace
