#include "node/http/listen_settings.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "model/failure.h"
#include "model/text.h"

namespace millrace {

bool is_loopback(const std::string& host) {
  in_addr address{};
  return host == "::1" || host == "localhost" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

ListenAddress checked_address(const ListenSettings& settings) {
  const size_t colon = settings.address.rfind(':');
  const auto port = parse_number<uint16_t>(std::string_view(settings.address).substr(colon + 1));
  if (colon == std::string::npos || !port) {
    throw Failure(Fault::usage, fmt::format("the address to listen on, {}, is not HOST:PORT", settings.address),
                  "write one such as 127.0.0.1:7070");
  }
  std::string host(without_brackets(settings.address.substr(0, colon)));
  if (host.empty() || host == "localhost") host = "127.0.0.1";
  if (!is_loopback(host) && settings.cert_file.empty() && !settings.behind_proxy) {
    throw Failure(Fault::usage,
                  fmt::format("listening on {} would serve plain HTTP beyond this machine", settings.address),
                  "listen on 127.0.0.1; or give tls.cert_file and tls.key_file (for `run`: --tls-cert and --tls-key); "
                  "or, if a proxy provides TLS, behind_proxy = true (--behind-proxy)");
  }
  return {host, *port};
}

}  // namespace millrace
