#include "config/settings.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "config/option_value.h"
#include "model/failure.h"

namespace millrace {
namespace {

const Option& declared(const BoundBlock* block, std::string_view name) {
  if (block != nullptr) {
    const auto found = std::ranges::find(*block->options, name, &Option::name);
    if (found != block->options->end()) return **found;
  }
  throw std::logic_error("option '" + std::string(name) + "' is not declared");
}

template <typename Value>
Value value_of(const BoundBlock* block, std::string_view name, Value OptionValue::* member) {
  const Option& option = declared(block, name);
  const auto found = block->values.find(&option);
  return found == block->values.end() ? default_value(option).*member : found->second.*member;
}

}  // namespace

Settings::Settings(std::shared_ptr<const BoundBlock> block) : block_(std::move(block)) {}

bool Settings::has(std::string_view name) const {
  const Option& option = declared(block_.get(), name);
  return block_->values.contains(&option);
}

std::string Settings::text(std::string_view name) const {
  return value_of(block_.get(), name, &OptionValue::text);
}

std::filesystem::path Settings::path(std::string_view name) const {
  const std::string written = text(name);
  return written.empty() ? std::filesystem::path() : std::filesystem::absolute(block_->origin->folder / written);
}

bool Settings::boolean(std::string_view name) const {
  return integer(name) != 0;
}

int64_t Settings::integer(std::string_view name) const {
  return value_of(block_.get(), name, &OptionValue::integer);
}

double Settings::number(std::string_view name) const {
  return value_of(block_.get(), name, &OptionValue::number);
}

std::chrono::milliseconds Settings::duration(std::string_view name) const {
  return std::chrono::milliseconds(integer(name));
}

std::vector<std::string> Settings::list(std::string_view name) const {
  return value_of(block_.get(), name, &OptionValue::list);
}

std::vector<MapEntry> Settings::map(std::string_view name) const {
  return value_of(block_.get(), name, &OptionValue::map);
}

std::vector<Settings> Settings::blocks(std::string_view name) const {
  const auto bound = value_of(block_.get(), name, &OptionValue::blocks);
  return {bound.begin(), bound.end()};
}

std::string Settings::place(std::string_view name) const {
  const LineNumber line = has(name) ? value_of(block_.get(), name, &OptionValue::line) : block_->line;
  return block_->origin->place(line);
}

void Settings::reject(std::string_view name, std::string_view cause, std::string_view remedy) const {
  throw Failure(Fault::usage, std::string(cause), std::string(remedy)).at(place(name));
}

}  // namespace millrace
