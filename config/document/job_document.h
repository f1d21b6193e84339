#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/hocon/tree.h"
#include "config/job_file.h"
#include "config/origin.h"

// A job under its options' declared names, in their declared order, with each value in one spelling. Its texts may be
// deferred. What reads or checks one throws a usage Failure that starts with the origin's place.

namespace millrace {

struct DocumentBlock;

/// An option, or one entry of a map.
struct DocumentOption {
  enum class Shape : uint8_t { text, list, blocks, null };

  const Option* option = nullptr;
  /// Of a map's entry, or under an option that is accepted without effect.
  std::string key;
  LineNumber line = 0;
  Shape shape = Shape::text;
  std::string text;
  std::vector<std::string> items;
  std::vector<DocumentBlock> blocks;

  /// The option's name, and the key after a dot.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_map_entry() const;
  /// Lines do not count.
  bool operator==(const DocumentOption& other) const;
};

struct DocumentBlock {
  /// Null for a block inside an option.
  const BlockDeclaration* declaration = nullptr;
  LineNumber line = 0;
  std::vector<DocumentOption> options;

  /// These give null, or empty text, for an option that is not set.
  [[nodiscard]] const DocumentOption* find(std::string_view option, std::string_view key = {}) const;
  [[nodiscard]] std::string text(std::string_view option) const;
  /// Gives a declared option this text, in its place among the others.
  void set(std::string_view option, std::string text, LineNumber at);
  /// Also those of the blocks inside options.
  void for_each_option(const std::function<void(DocumentOption&)>& visit);
  bool operator==(const DocumentBlock& other) const;
};

struct JobDocument {
  DocumentBlock env;
  DocumentBlock source;
  std::vector<DocumentBlock> transforms;
  std::vector<DocumentBlock> sinks;

  [[nodiscard]] std::vector<DocumentBlock*> blocks();
  bool operator==(const JobDocument&) const = default;
};

/// Makes the text's own substitutions and those of `variables`, which are as the arguments of `-i`. It defers the rest.
JobDocument parse_document(std::string_view text, std::span<const std::string> variables, const JobOrigin& origin,
                           const JobGrammar& grammar);
JobDocument read_document(const HoconNode& root, const JobOrigin& origin, const JobGrammar& grammar);
DocumentBlock read_block(const BlockDeclaration& declaration, const HoconNode& block, const JobOrigin& origin);

// For these, no text may be deferred any longer.
JobFile job_of(const JobDocument& document, const JobOrigin& origin, const JobGrammar& grammar);
Settings settings_of(const DocumentBlock& block, const JobOrigin& origin);

}  // namespace millrace
