#pragma once

#include "node/http/router.h"

namespace millrace {

/// Serves the files of `openapi/` as one document. It lists just the calls that the router has.
void add_openapi_route(Router& router);

}  // namespace millrace
