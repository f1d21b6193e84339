#pragma once

#include "node/http/message.h"

// For those who call the API.

namespace millrace {

/// Undoes `failure_json`.
Failure failure_of(const Json& described);

/// Throws the Failure of a reply that is an error.
void require_success(const HttpResponse& response);
/// The same, and then returns the body.
Json json_of(const HttpResponse& response);

/// "/api/v1/jobs/NAME" and `rest`.
std::string job_path(const std::string& name, std::string_view rest = {});

}  // namespace millrace
