#include "operations/findings.h"

#include <fmt/core.h>

#include "model/failure.h"
#include "model/log.h"
#include "model/remedy_text.h"

namespace millrace {

std::string_view name_of(Verdict verdict) {
  if (verdict == Verdict::pass) return "pass";
  return verdict == Verdict::warn ? "warn" : "fail";
}

std::string spell(const Finding& finding) {
  return fmt::format("{}  {}: {}{}{}", name_of(finding.verdict), finding.item, finding.detail,
                     finding.remedy.empty() ? "" : "\n      remedy: ", finding.remedy);
}

void require_passed(const Report& report) {
  std::string failed;
  for (const Finding& finding : report.findings()) {
    if (finding.verdict == Verdict::warn)
      log_warning(with_remedy(finding.item + ": " + finding.detail, finding.remedy));
    if (finding.verdict == Verdict::fail) failed += '\n' + spell(finding);
  }
  if (!failed.empty()) throw Failure(Fault::precheck, "the pre-check failed" + failed);
}

}  // namespace millrace
