#pragma once

#include <initializer_list>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "node/http/message.h"

namespace millrace {

/// The members of a request's JSON. Null counts as absent. Mistakes are usage Failures that name the member.
class RequestBody {
 public:
  /// Refuses any member that is not `known`.
  RequestBody(Json members, std::initializer_list<std::string_view> known);

  [[nodiscard]] std::optional<std::string> text(const char* name) const;
  [[nodiscard]] std::vector<std::string> texts(const char* name) const;
  [[nodiscard]] bool flag(const char* name) const;
  [[nodiscard]] std::optional<int64_t> whole(const char* name, int64_t least = 0, int64_t most = INT64_MAX) const;
  [[nodiscard]] std::optional<double> seconds(const char* name, int64_t most) const;

 private:
  /// Null if it is absent.
  template <typename Test>
  const Json* find(const char* name, const std::string& wanted, Test fits) const;

  Json members_;
};

}  // namespace millrace
