#include "node/cluster/parts.h"

namespace millrace {

std::vector<std::string> parts_to_run(const JobFile& /*file*/) {
  return {"whole"};
}

}  // namespace millrace
