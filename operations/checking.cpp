#include "operations/checking.h"

#include <nlohmann/json.hpp>

#include "connectors/precheck.h"
#include "operations/findings.h"

namespace millrace {

nlohmann::ordered_json check_job(const Job& job, const Marks& stored) {
  Report report = precheck(job, stored);
  if (!report.failed()) check_positions(job, stored, report);
  auto items = nlohmann::ordered_json::array();
  for (const Finding& finding : report.findings()) {
    items.push_back({{"item", finding.item},
                     {"verdict", name_of(finding.verdict)},
                     {"detail", finding.detail},
                     {"remedy", finding.remedy}});
  }
  return {{"passed", !report.failed()}, {"items", items}};
}

std::string check_text(const nlohmann::ordered_json& report) {
  std::string text;
  for (const auto& item : report.at("items")) {
    Verdict verdict = Verdict::fail;
    for (const Verdict milder : {Verdict::pass, Verdict::warn}) {
      if (item.at("verdict").get<std::string>() == name_of(milder)) verdict = milder;
    }
    text += spell({verdict, item.at("item"), item.at("detail"), item.at("remedy")}) + '\n';
  }
  return text;
}

}  // namespace millrace
