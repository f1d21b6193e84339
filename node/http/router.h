#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "node/http/message.h"

namespace millrace {

/// May block. Whatever it throws becomes an error reply, a JSON value of the wrong type too.
using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

enum class RouteAccess : uint8_t { token, open };

/// Finds a request's handler. Routes are added before the server starts.
class Router {
 public:
  struct Entry {
    std::string method;
    /// Such as "/api/v1/jobs/{name}". A name stands for one segment.
    std::string pattern;
    HttpHandler handler;
    RouteAccess access;
  };

  void add(std::string method, std::string pattern, HttpHandler handler, RouteAccess access = RouteAccess::token);
  /// `admit` throws to refuse a request that needs the token.
  void guard_with(std::function<void(const HttpRequest&)> admit) { admit_ = std::move(admit); }

  /// How large a body the request may have. Throws if its method, target and headers alone refuse it.
  [[nodiscard]] size_t body_limit(HttpRequest head) const;
  [[nodiscard]] HttpResponse answer(HttpRequest request) const;
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  /// Fills the request's parameters, and throws unless it may go to the entry.
  const Entry& admitted(HttpRequest& request) const;

  std::vector<Entry> entries_;
  std::function<void(const HttpRequest&)> admit_;
};

}  // namespace millrace
