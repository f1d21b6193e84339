#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "config/document/job_document.h"
#include "node/store/record_format.h"

// How the API spells documents.

namespace millrace {

Json options_json(const DocumentBlock& block);
Json document_json(const JobDocument& document);

/// Reads JSON into trees. Each block gets a line number of its own, by which a message can name it.
class JsonBlocks {
 public:
  /// What the lines belong to.
  static constexpr std::string_view origin_name = "document";

  /// Gives the options of a block, with those of its `connection` under them.
  using OptionsOf = std::function<Json(const Json& block, const BlockDeclaration& plugin, LineNumber line)>;

  const HoconNode& document(const Json& document, const OptionsOf& options_of);
  HoconNode& block(const Json& options, const BlockDeclaration& declaration, LineNumber line);
  /// The line of a block that messages call `title`.
  LineNumber line_for(std::string title);

  /// Runs `work`, and has a Failure name the block in place of its line.
  void naming_blocks(const std::function<void()>& work) const;

 private:
  HoconNode& section(std::string_view name, const Json& blocks, const OptionsOf& options_of);
  HoconNode& object(const Json& options, const std::vector<Option>& declared, LineNumber line);
  HoconNode& option(const Json& given, const Option* declared, LineNumber line);
  HoconNode& value(const Json& given, LineNumber line, size_t depth);
  HoconNode& make(HoconKind kind, LineNumber line, std::string text = {});

  HoconTree tree_;
  std::vector<std::string> titles_;
};

/// The plugin that a block names, in `source`, `transform` or `sink`. Throws a usage Failure.
const BlockDeclaration& plugin_of(const Json& block, std::string_view section);

}  // namespace millrace
