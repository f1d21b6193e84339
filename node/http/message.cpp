#include "node/http/message.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "config/job_limits.h"
#include "model/text.h"

namespace millrace {
namespace {

/// Members keep their order in a list, which each new one has to search.
constexpr size_t most_members = 2000;

std::string found_in(const HttpFields& fields, std::string_view name) {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

bool is_within_limits(const nlohmann::json& value, size_t depth) {
  if (!value.is_structured()) return true;
  if (depth == most_nesting || (value.is_object() && value.size() > most_members)) return false;
  return std::ranges::all_of(value, [&](const nlohmann::json& inner) { return is_within_limits(inner, depth + 1); });
}

std::pair<std::string_view, int> kind_and_status(Fault fault) {
  switch (fault) {
    case Fault::transient: return {"transient", 503};
    case Fault::environment: return {"environment", 500};
    case Fault::usage: return {"usage", 400};
    case Fault::precheck: return {"precheck", 409};
    case Fault::displaced: return {"displaced", 409};
    default: return {"blocked", 409};
  }
}

HttpResponse error_response(const Failure& failure, int status) {
  HttpResponse response = json_response({{"error", failure_json(failure)}}, status);
  if (status == 401) response.headers["WWW-Authenticate"] = "Bearer";
  return response;
}

}  // namespace

std::string HttpRequest::header(std::string_view name) const {
  return found_in(headers, name);
}

std::string HttpRequest::parameter(std::string_view name) const {
  return found_in(parameters, name);
}

uint64_t HttpRequest::number(std::string_view name, uint64_t fallback, uint64_t most) const {
  if (!parameters.contains(name)) return fallback;
  const auto value = parse_number<uint64_t>(parameter(name));
  if (value && *value <= most) return *value;
  throw Failure(Fault::usage, fmt::format("the parameter '{}' is not a whole number from 0 to {}", name, most),
                "mend it or leave it out");
}

Json HttpRequest::json() const {
  if (body.empty()) return Json::object();
  const auto unordered = nlohmann::json::parse(body, nullptr, false);
  if (!unordered.is_object()) {
    throw Failure(Fault::usage, "the request's body is not a JSON object in UTF-8",
                  R"(send one; a job file goes in as {"text": "..."})");
  }
  if (!is_within_limits(unordered, 0)) {
    throw Failure(Fault::usage,
                  fmt::format("the request's JSON is over {} levels deep, or has an object of over {} members",
                              most_nesting, most_members),
                  "send a job that large as text");
  }
  return Json::parse(body);
}

HttpResponse json_response(const Json& value, int status) {
  return {status, "application/json", json_text(value) + '\n'};
}

HttpResponse text_response(std::string text, int status) {
  return {status, "text/plain; charset=utf-8", std::move(text)};
}

HttpRefusal::HttpRefusal(int status, std::string cause, std::string remedy)
    : Failure(Fault::usage, std::move(cause), std::move(remedy)), status_(status) {}

Json failure_json(const Failure& failure) {
  return {{"kind", kind_and_status(failure.fault()).first}, {"cause", failure.cause()}, {"remedy", failure.remedy()}};
}

HttpResponse current_error_response() {
  try {
    throw;
  } catch (const HttpRefusal& refusal) {
    return error_response(refusal, refusal.status());
  } catch (const Json::exception& error) {
    // Of the library's messages, only those of type and range errors never quote the input.
    const bool is_parse_error = dynamic_cast<const Json::parse_error*>(&error) != nullptr;
    const std::string_view detail = is_parse_error ? "it is malformed" : error.what();
    return error_response(
        {Fault::usage,
         fmt::format("the JSON is not as this call takes it: {}", trimmed(detail.substr(detail.find(']') + 1))),
         "compare it with /api/v1/openapi.json"},
        400);
  } catch (const std::exception&) {
    const Failure failure = Failure::current();
    return error_response(failure, kind_and_status(failure.fault()).second);
  }
}

}  // namespace millrace
