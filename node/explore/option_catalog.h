#pragma once

#include "node/store/record_format.h"

namespace millrace {

class Confinement;

/// The declarations of all that jobs and data sources can set, and what the node allows them.
Json option_catalog(const Confinement& confinement);

}  // namespace millrace
