#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>

#include "node/definitions/definitions.h"

namespace millrace {

/// A node's definitions in a folder of their own. Jobs may use its `files` and the variables `JOB_*`.
class DefinitionsTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Starts anew with these options in the node's block, and the same records.
  void start(const std::string& options, bool clustered = false);
  void set_variable(const std::string& name, const std::string& value);
  void write(const std::filesystem::path& file, const std::string& text) const;

  /// Accepts a submission, and stores it.
  JobDefinition send(const Json& submission);
  JobDefinition apply(const std::string& text, const std::vector<std::string>& variables = {});
  /// The cause and the remedy, or "accepted".
  static std::string refusal_of(const std::function<void()>& work);
  std::string refusal(const std::string& text);
  std::string document_refusal(const Json& document);

  /// A job with these options in a MySQL source, from its line 3 on.
  static std::string mysql_job(const std::string& options, const std::string& rest = {});
  /// A job with these options in a Kafka source, from its line 3 on.
  static std::string kafka_job(const std::string& options);

  static constexpr const char* usual_options = R"(allow { env = ["JOB_*"], paths = ["files"] })";

  std::filesystem::path folder_;
  std::unique_ptr<Records> records_;
  NodeFile node_;
  std::unique_ptr<Definitions> definitions_;
  std::map<std::string, JobDefinition> stored_;
  std::vector<std::string> variables_;
};

}  // namespace millrace
