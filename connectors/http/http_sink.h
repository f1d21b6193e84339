#pragma once

#include "connectors/plugin.h"

namespace millrace {

const SinkPlugin& http_sink_plugin();

}  // namespace millrace
