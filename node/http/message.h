#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "connectors/url.h"
#include "model/failure.h"
#include "node/store/record_format.h"

namespace millrace {

using HttpFields = std::map<std::string, std::string, std::less<>>;

struct HttpRequest {
  std::string method;
  /// The path and the query, as they were sent.
  std::string target;
  /// Named in lower case.
  HttpFields headers;
  std::string body;
  /// Those of the query, and the route's `{names}`. Decoded.
  HttpFields parameters;

  /// Empty if it is absent.
  [[nodiscard]] std::string header(std::string_view name) const;
  [[nodiscard]] std::string parameter(std::string_view name) const;
  /// Throws a usage Failure unless the parameter is absent or a whole number up to `most`.
  [[nodiscard]] uint64_t number(std::string_view name, uint64_t fallback, uint64_t most = UINT64_MAX) const;
  /// The body as an object; `{}` without one. Throws a usage Failure.
  [[nodiscard]] Json json() const;
};

struct HttpResponse {
  int status = 200;
  std::string content_type;
  std::string body;
  HttpFields headers;
};

HttpResponse json_response(const Json& value, int status = 200);
HttpResponse text_response(std::string text, int status = 200);

/// A refusal that has a status of its own: 401, 403, 404, 405, 409 and so on.
class HttpRefusal : public Failure {
 public:
  HttpRefusal(int status, std::string cause, std::string remedy = {});

  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

/// `kind`, `cause` and `remedy`.
Json failure_json(const Failure& failure);
/// For the exception being handled. Call only inside a catch block.
HttpResponse current_error_response();

}  // namespace millrace
