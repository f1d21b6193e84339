#include "cli/raw_json.h"

#include <simdjson.h>

#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

std::string spelling_of(simdjson::ondemand::value value) {
  return std::string(trimmed(simdjson::to_json_string(value).value()));
}

auto with_member(const std::string& object, const char* name, const auto& use) try {
  const simdjson::padded_string padded(object);
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document document = parser.iterate(padded);
  return use(document[name].value());
} catch (const simdjson::simdjson_error&) {
  throw Failure(Fault::environment, std::string("the node's reply has no ") + name,
                "check the node's address and release");
}

}  // namespace

std::string raw_member(const std::string& object, const char* name) {
  return with_member(object, name, spelling_of);
}

std::vector<std::string> raw_elements(const std::string& object, const char* name) {
  return with_member(object, name, [](simdjson::ondemand::value array) {
    std::vector<std::string> elements;
    for (auto element : array.get_array()) elements.push_back(spelling_of(element.value()));
    return elements;
  });
}

}  // namespace millrace
