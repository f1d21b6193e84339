#pragma once

#include <filesystem>
#include <string>

#include "config/option.h"
#include "config/settings.h"
#include "node/http/listen_settings.h"

namespace millrace {

/// A node's file, checked against its declaration.
struct NodeFile {
  std::string id;
  ListenSettings listen;
  std::filesystem::path state_dir;
  /// Where it is reached. Set when the node starts.
  std::string url;
  /// What the API's callers must show. Set when the node starts.
  std::string token;
  /// `token_file`, or the one in the state folder.
  std::filesystem::path token_file;
  /// For all jobs together.
  size_t memory = 0;
  /// `etcd.endpoints` is set.
  bool clustered = false;
  /// The whole `node` block. Each part of a node declares and reads its own options.
  Settings options;
  /// Of the file itself; absolute.
  std::filesystem::path path;
};

const BlockDeclaration& node_declaration();
/// Its section of the reference page.
std::string node_reference();

/// Throws a usage Failure whose cause starts with "FILE:LINE: ".
NodeFile load_node_file(const std::filesystem::path& path);

}  // namespace millrace
