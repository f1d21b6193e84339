#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "node/http/client.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's
class App;
}

namespace millrace {

/// How a command line names a node. The environment fills what is left empty.
struct NodeArguments {
  /// Several may have commas between them.
  std::string url;
  std::filesystem::path token_file;
  std::filesystem::path ca_file;
  bool plain_http = false;

  bool operator==(const NodeArguments&) const = default;
};

void add_node_options(CLI::App& command, NodeArguments& arguments);

/// Whether MILLRACE_NODE is set.
bool environment_names_a_node();

/// The URLs in a list, each with its scheme. Throws a usage Failure for one that would show the token to the network,
/// unless `plain_http` allows that.
std::vector<std::string> node_urls(const std::string& list, bool plain_http);

/// A service, as a command calls it: through the first of its nodes that answers.
class RemoteNode {
 public:
  static constexpr std::chrono::milliseconds usual_patience{60'000};
  /// For work that takes as long as a source or a sink does.
  static constexpr std::chrono::milliseconds no_limit{0};

  /// Throws a usage Failure.
  explicit RemoteNode(const NodeArguments& arguments);

  /// Both throw the Failure that the node answers with. A null `body` is left out.
  std::string call_for_text(const std::string& method, const std::string& target, const Json& body,
                            std::chrono::milliseconds patience = usual_patience);
  Json call(const std::string& method, const std::string& target, const Json& body,
            std::chrono::milliseconds patience = usual_patience);
  Json get(const std::string& target);

 private:
  HttpResponse send(const std::string& method, const std::string& target, const Json& body,
                    std::chrono::milliseconds patience);
  void choose_node();

  std::vector<std::string> urls_;
  /// Without a URL until one is chosen.
  NodeClient client_;
};

/// A job file as the API takes it, with its `${NAME}` unresolved.
Json submission_of(const std::filesystem::path& file, const std::vector<std::string>& variables);

}  // namespace millrace
