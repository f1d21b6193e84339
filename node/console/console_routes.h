#pragma once

namespace millrace {

class Router;

/// Serves the console's page at `/` and its other files under `/console/`. They hold no data, so they need no token.
void add_console_routes(Router& router);

}  // namespace millrace
