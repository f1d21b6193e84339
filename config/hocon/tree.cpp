#include "config/hocon/tree.h"

#include <utility>

#include "config/words.h"

namespace millrace {

std::string HoconField::shown_key(std::string_view prefix) const {
  if (concealed) return "the name after the unquoted secret";
  if (!is_plain_word(key)) return "the name on this line";
  // Debezium puts a salt at the end of a property's name.
  constexpr std::string_view before_salt = ".with.salt.";
  const std::string name = std::string(prefix) + key;
  const size_t salted = name.find(before_salt);
  return '\'' + (salted == std::string::npos ? name : name.substr(0, salted + before_salt.size()) + "SALT") + '\'';
}

bool HoconNode::is_pending() const {
  return kind == HoconKind::reference || kind == HoconKind::concatenation || kind == HoconKind::layers;
}

const HoconField* HoconNode::find(std::string_view key) const {
  const auto found = index.find(key);
  return found == index.end() ? nullptr : &fields[found->second];
}

HoconField* HoconNode::find(std::string_view key) {
  const auto found = index.find(key);
  return found == index.end() ? nullptr : &fields[found->second];
}

void HoconNode::add(HoconField field) {
  index.emplace(field.key, fields.size());
  fields.push_back(std::move(field));
}

HoconNode& HoconTree::make(HoconKind kind, LineNumber line, std::string text) {
  return nodes_.emplace_back(HoconNode{.kind = kind, .line = line, .text = std::move(text)});
}

void HoconTree::assign(HoconNode& object, HoconField next) {
  HoconField* earlier = object.find(next.key);
  if (earlier == nullptr) {
    object.add(std::move(next));
    return;
  }
  HoconNode& lower = *earlier->value;
  HoconNode& upper = *next.value;
  if (lower.kind == HoconKind::object && upper.kind == HoconKind::object) {
    for (HoconField& inner : upper.fields) assign(lower, std::move(inner));
    return;
  }
  if (lower.kind == HoconKind::list && upper.appends) {
    lower.items.insert(lower.items.end(), upper.items.begin(), upper.items.end());
    return;
  }
  if (upper.is_pending() || upper.appends || (upper.kind == HoconKind::object && lower.is_pending())) {
    next.value = &layered(lower, upper);
  }
  *earlier = std::move(next);
}

HoconNode& HoconTree::layered(HoconNode& lower, HoconNode& upper) {
  HoconNode& layers = lower.kind == HoconKind::layers ? lower : make(HoconKind::layers, 0);
  if (&layers != &lower) layers.items = {&lower};
  layers.line = upper.line;
  if (upper.kind == HoconKind::layers) {
    layers.items.insert(layers.items.end(), upper.items.begin(), upper.items.end());
  } else {
    layers.items.push_back(&upper);
  }
  return layers;
}

bool is_plugin_section(std::string_view key) {
  return key == "source" || key == "transform" || key == "sink";
}

}  // namespace millrace
