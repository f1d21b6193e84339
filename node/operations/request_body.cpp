#include "node/operations/request_body.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace millrace {

RequestBody::RequestBody(Json members, std::initializer_list<std::string_view> known) : members_(std::move(members)) {
  for (const auto& [name, value] : members_.items()) {
    if (std::ranges::count(known, name) > 0) continue;
    throw Failure(Fault::usage, fmt::format("this call takes no '{}'", name),
                  known.size() == 0 ? "leave it out" : fmt::format("give only {}", fmt::join(known, ", ")));
  }
}

template <typename Test>
const Json* RequestBody::find(const char* name, const std::string& wanted, Test fits) const {
  const auto found = members_.find(name);
  if (found == members_.end() || found->is_null()) return nullptr;
  if (!fits(*found))
    throw Failure(Fault::usage, fmt::format("'{}' is not {}", name, wanted), "mend it or leave it out");
  return &*found;
}

std::optional<std::string> RequestBody::text(const char* name) const {
  const Json* const value = find(name, "text", std::mem_fn(&Json::is_string));
  return value == nullptr ? std::nullopt : std::optional(value->get<std::string>());
}

std::vector<std::string> RequestBody::texts(const char* name) const {
  const Json* const value = find(name, "a list of texts", [](const Json& list) {
    return list.is_array() && std::ranges::all_of(list, std::mem_fn(&Json::is_string));
  });
  return value == nullptr ? std::vector<std::string>() : value->get<std::vector<std::string>>();
}

bool RequestBody::flag(const char* name) const {
  const Json* const value = find(name, "true or false", std::mem_fn(&Json::is_boolean));
  return value != nullptr && value->get<bool>();
}

std::optional<int64_t> RequestBody::whole(const char* name, int64_t least, int64_t most) const {
  const Json* const value =
      find(name, fmt::format("a whole number from {} to {}", least, most), [&](const Json& number) {
        return number.is_number_integer() && number.get<int64_t>() >= least && number.get<int64_t>() <= most;
      });
  return value == nullptr ? std::nullopt : std::optional(value->get<int64_t>());
}

std::optional<double> RequestBody::seconds(const char* name, int64_t most) const {
  const Json* const value = find(name, fmt::format("a number from 0 to {}", most), [&](const Json& number) {
    return number.is_number() && number.get<double>() >= 0 && number.get<double>() <= static_cast<double>(most);
  });
  return value == nullptr ? std::nullopt : std::optional(value->get<double>());
}

}  // namespace millrace
