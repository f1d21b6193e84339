#include "config/hocon/substitution.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>

#include "config/hocon/deferred.h"
#include "config/job_limits.h"
#include "config/words.h"

namespace millrace {
namespace {

/// What one value, and one step of work, count against `most_substituted_bytes`.
constexpr size_t value_bytes = 32;
constexpr size_t copied_field_bytes = 256;

bool is_container(const HoconNode* node) {
  return node->kind == HoconKind::list || node->kind == HoconKind::object;
}

bool may_vanish(const HoconNode& node) {
  const auto variable = lone_variable(node.text);
  return variable && variable->kind == TextPiece::Kind::optional;
}

/// Works in two stages, so that a block can refer to its own options. `outline` finds what a node stands for and
/// leaves its children alone; `complete` then does the same all the way down. Both give null for an unset `${?name}`.
class Substitution {
 public:
  Substitution(HoconNode& root, const Variables& variables, const JobOrigin& origin, HoconTree& tree)
      : root_(&root), variables_(&variables), origin_(&origin), tree_(&tree) {}

  Substituted run() {
    const HoconNode* root = complete(*root_, 0).node;
    return {.root = root, .used_keys = std::move(used_keys_)};
  }

 private:
  struct Outline {
    HoconNode* node = nullptr;
    bool done = false;
    /// While one of a key's layers is worked out, a reference to that key sees only the layers below.
    size_t visible_layers = 0;
  };

  /// Shared nodes are completed once, and counted each time they appear.
  struct Completed {
    HoconNode* node = nullptr;
    size_t bytes = 0;
    size_t height = 0;
  };

  Completed complete(HoconNode& written, size_t depth) {
    HoconNode* node = outline(written);
    if (node == nullptr) return {};
    if (!is_container(node)) return {.node = node, .bytes = value_bytes + node->text.size()};
    const auto [entry, fresh] = completed_.try_emplace(node);
    Completed& result = entry->second;
    if (!fresh && result.node == nullptr) reject_cycle(written);
    if (depth + result.height > most_nesting) {
      origin_->reject(written.line, fmt::format("substitution nests deeper than the limit of {} levels", most_nesting),
                      "check for a cycle: a block that holds a reference to itself");
    }
    if (fresh) result = complete_children(*node, depth);
    return result;
  }

  Completed complete_children(const HoconNode& node, size_t depth) {
    Completed whole{.node = &tree_->make(node.kind, node.line), .bytes = value_bytes};
    const auto completed = [&](HoconNode& child, size_t key_bytes) {
      const Completed part = complete(child, depth + 1);
      whole.height = std::max(whole.height, part.height + 1);
      whole.bytes += part.bytes + key_bytes;
      if (whole.bytes > most_substituted_bytes) reject_size(child.line);
      return part.node;
    };
    for (HoconNode* item : node.items) {
      if (HoconNode* value = completed(*item, 0)) whole.node->items.push_back(value);
    }
    for (HoconField field : node.fields) {
      field.value = completed(*field.value, field.key.size());
      if (field.value != nullptr) whole.node->add(std::move(field));
    }
    return whole;
  }

  HoconNode* outline(HoconNode& node) {
    if (node.kind == HoconKind::quoted) expand(node);
    if (!node.is_pending()) return &node;
    const auto [entry, fresh] = outlines_.try_emplace(&node);
    Outline& state = entry->second;
    if (state.done) return state.node;
    if (!fresh) {
      met_cycle_ = true;
      return node.kind == HoconKind::layers ? flatten(node, state.visible_layers) : nullptr;
    }
    descend(node.line);
    if (node.kind == HoconKind::reference) state.node = follow(node);
    if (node.kind == HoconKind::concatenation) state.node = concatenate(node);
    if (node.kind == HoconKind::layers) state.node = flatten(node, node.items.size());
    --depth_;
    state.done = true;
    return state.node;
  }

  void expand(HoconNode& node) {
    node.kind = HoconKind::text;
    if (node.text.find("${") == std::string::npos) return;
    Variables::Expansion expansion = variables_->expand(node.text, most_substituted_bytes);
    spend(expansion.text.size(), node.line);
    node.text = std::move(expansion.text);
    node.concealed = node.concealed || expansion.substituted;
    node.unresolved = expansion.unresolved;
  }

  HoconNode* follow(const HoconNode& reference) {
    if (++chained_ > most_chained_substitutions) reject_chain(reference.line);
    met_cycle_ = false;
    HoconNode* found = find(*root_, reference.text, reference.line);
    --chained_;
    if (found != nullptr) return is_container(found) ? found : &concealed_copy(*found, reference.line);
    if (const auto value = variables_->for_unquoted(reference.text, reference.optional)) {
      return &concealed_copy({.kind = HoconKind::text, .text = *value}, reference.line);
    }
    if (reference.optional) return nullptr;
    if (met_cycle_) reject_cycle(reference);
    if (reference.concealed || !is_plain_word(reference.text)) {
      origin_->reject(reference.line, "a substitution on this line has no value",
                      "set the variable in the environment or with -i; give a secret that has ${ in password_file");
    }
    origin_->reject(reference.line, fmt::format("${{{}}} has no value", reference.text),
                    fmt::format("set {0} in the environment, or pass -i {0}=VALUE", reference.text));
  }

  /// The whole of `path` as one key, or else any part of it up to a dot as an object that holds the rest.
  HoconNode* find(HoconNode& object, std::string_view path, LineNumber line) {
    for (size_t end = path.size(); end > 0 && end != std::string_view::npos; end = path.rfind('.', end - 1)) {
      spend(value_bytes, line);
      HoconField* field = object.find(path.substr(0, end));
      if (field == nullptr) continue;
      if (&object == root_) used_keys_.insert(field->key);
      HoconNode* value = outline(*field->value);
      if (value != nullptr && end < path.size()) {
        descend(line);
        value = find(*value, path.substr(end + 1), line);
        --depth_;
      }
      if (value != nullptr) return value;
    }
    return nullptr;
  }

  HoconNode& concealed_copy(const HoconNode& scalar, LineNumber line) {
    spend(scalar.text.size(), line);
    HoconNode& copy = tree_->make(scalar.kind, line, scalar.text);
    copy.concealed = true;
    copy.unresolved = scalar.unresolved;
    return copy;
  }

  HoconNode* concatenate(const HoconNode& whole) {
    std::vector<HoconNode*> parts;
    for (HoconNode* item : whole.items) {
      if (HoconNode* part = outline(*item)) parts.push_back(part);
    }
    const auto is_space = [](const HoconNode* part) { return part->kind == HoconKind::space; };
    if (std::ranges::all_of(parts, is_space)) return nullptr;
    if (std::ranges::none_of(parts, is_container)) return &joined_text(parts, whole.line);
    std::erase_if(parts, is_space);
    if (std::ranges::any_of(parts, [&](const HoconNode* part) { return part->kind != parts[0]->kind; })) {
      origin_->reject(whole.line, "text, a list and a block cannot be joined into one value",
                      "put a comma between two options, and double quotes around text that has brackets");
    }
    return &merged(parts, whole.line);
  }

  HoconNode& joined_text(std::span<HoconNode* const> parts, LineNumber line) {
    HoconNode& whole = tree_->make(HoconKind::text, line);
    for (const HoconNode* part : parts) {
      spend(part->text.size(), line);
      whole.text += part->text;
      whole.concealed = whole.concealed || part->concealed;
      whole.unresolved = whole.unresolved || part->unresolved;
    }
    return whole;
  }

  /// The value of the first `count` layers. Those under one that overrides are never looked at.
  HoconNode* flatten(const HoconNode& layers, size_t count) {
    size_t& visible = outlines_[&layers].visible_layers;
    const size_t visible_before = visible;
    std::vector<HoconNode*> parts;
    for (size_t i = count; i-- > 0;) {
      spend(value_bytes, layers.line);
      visible = i;
      HoconNode* layer = outline(*layers.items[i]);
      if (layer == nullptr) continue;
      if (parts.empty() && may_vanish(*layer)) {
        descend(layers.line);
        parts.push_back(&with_fallback(*layer, flatten(layers, i)));
        --depth_;
        break;
      }
      if (!parts.empty() && layer->kind != parts.back()->kind) {
        if (!parts.back()->appends) break;
        origin_->reject(parts.back()->line, "+= adds to a value that is not a list", "write the earlier value in [ ]");
      }
      parts.push_back(layer);
      if (layer->kind != HoconKind::object && !layer->appends) break;
    }
    visible = visible_before;
    std::ranges::reverse(parts);
    return parts.empty() ? nullptr : &merged(parts, layers.line);
  }

  /// A deferred `${?name}`, with the value that it overrides as its default.
  HoconNode& with_fallback(HoconNode& optional, HoconNode* earlier) {
    if (earlier == nullptr || earlier->kind == HoconKind::null) return optional;
    TextPiece variable = *lone_variable(optional.text);
    variable.kind = TextPiece::Kind::required;
    std::string& fallback = variable.fallback.emplace(earlier->text);
    bool fits = earlier->kind != HoconKind::object;
    for (HoconNode* written : earlier->items) {
      const HoconNode* item = outline(*written);
      fits = fits && item != nullptr && item->kind == HoconKind::text && item->text.find(',') == std::string::npos;
      if (fits) fallback.append(fallback.empty() ? "" : ",").append(item->text);
    }
    if (!fits || static_cast<size_t>(std::ranges::count(fallback, '\0')) > most_nesting) {
      origin_->reject(optional.line, "a node cannot keep the value that this ${?...} overrides",
                      "remove one of the two, or pass the variable with -i");
    }
    return concealed_copy({.kind = HoconKind::text, .text = deferred_text(variable)}, optional.line);
  }

  /// Lists end to end, or objects of which the later ones win.
  HoconNode& merged(std::span<HoconNode* const> parts, LineNumber line) {
    if (parts.size() == 1) return *parts[0];
    HoconNode& whole = tree_->make(parts[0]->kind, line);
    whole.appends = parts[0]->appends;
    for (const HoconNode* part : parts) {
      spend(part->items.size() * value_bytes, line);
      whole.items.insert(whole.items.end(), part->items.begin(), part->items.end());
      for (const HoconField& field : part->fields) {
        spend(copied_field_bytes + field.key.size(), line);
        overlay(whole, field);
      }
    }
    return whole;
  }

  void overlay(HoconNode& object, const HoconField& field) {
    HoconField* earlier = object.find(field.key);
    if (earlier == nullptr) {
      object.add(field);
      return;
    }
    HoconNode& layers = tree_->make(HoconKind::layers, field.line);
    layers.items = {earlier->value, field.value};
    *earlier = field;
    earlier->value = &layers;
  }

  /// Bounds the stack. A link of a chain takes a few steps: a reference, a concatenation, layers, a path.
  void descend(LineNumber line) {
    if (++depth_ > 8 * most_chained_substitutions) reject_chain(line);
  }

  void spend(size_t bytes, LineNumber line) {
    spent_ += bytes;
    if (spent_ > most_substituted_bytes) reject_size(line);
  }

  [[noreturn]] void reject_cycle(const HoconNode& node) const {
    const bool named = node.kind == HoconKind::reference && !node.concealed && is_plain_word(node.text);
    origin_->reject(node.line,
                    fmt::format("{} is part of a cycle: it depends on itself",
                                named ? fmt::format("${{{}}}", node.text) : "a substitution"),
                    "give one of the values in the cycle outright");
  }

  [[noreturn]] void reject_chain(LineNumber line) const {
    origin_->reject(
        line, fmt::format("more than the limit of {} substitutions wait on each other", most_chained_substitutions),
        "shorten the chain, and check it for a cycle");
  }

  [[noreturn]] void reject_size(LineNumber line) const {
    origin_->reject(line,
                    fmt::format("substitution grows the job past the limit of {} MiB", most_substituted_bytes >> 20),
                    "repeat large values less often");
  }

  HoconNode* root_;
  const Variables* variables_;
  const JobOrigin* origin_;
  HoconTree* tree_;
  std::unordered_map<const HoconNode*, Outline> outlines_;
  std::unordered_map<const HoconNode*, Completed> completed_;
  std::set<std::string, std::less<>> used_keys_;
  size_t spent_ = 0;
  size_t depth_ = 0;
  size_t chained_ = 0;
  bool met_cycle_ = false;
};

}  // namespace

Substituted substitute(HoconNode& root, const Variables& variables, const JobOrigin& origin, HoconTree& tree) {
  return Substitution(root, variables, origin, tree).run();
}

}  // namespace millrace
