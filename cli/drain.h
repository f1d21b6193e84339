#pragma once

#include <string>

#include "cli/remote_node.h"

namespace millrace {

struct DrainArguments {
  NodeArguments node;
  /// Empty for the node that is called.
  std::string id;
  bool undo = false;
  bool json = false;
};

void drain_command(const DrainArguments& arguments);

}  // namespace millrace
