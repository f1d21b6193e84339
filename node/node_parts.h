#pragma once

namespace millrace {

class Cluster;
class Definitions;
class JobBook;
class JobHost;
struct NodeFile;

/// What the API's routes and a node's background work are given. All of it outlives them.
struct NodeParts {
  const NodeFile* file;
  Cluster* cluster;
  const Definitions* definitions;
  JobBook* book;
  JobHost* host;
};

}  // namespace millrace
