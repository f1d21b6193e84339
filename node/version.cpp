#include "node/version.h"

namespace millrace {

std::string release_version() {
  return MILLRACE_VERSION;
}

}  // namespace millrace
