#include "connectors/vitess/client/rpc.h"

#include <fmt/core.h>

#include <utility>

#include "connectors/vitess/client/statuses.h"

namespace millrace::vitess {

Call::Step Call::next(std::chrono::milliseconds patience) {
  const Step step = call_->next(patience);
  if (step == Step::end) {
    if (const GrpcStatus status = call_->status(); status.code != 0) {
      throw failure_of(*endpoint_, status.code, status.text);
    }
  }
  silence_ = step == Step::nothing_yet ? silence_ + patience : std::chrono::milliseconds(0);
  if (silence_ < longest_silence_) return step;
  throw Failure(Fault::transient,
                fmt::format("vtgate at {} has sent nothing for {} s", endpoint_->address, longest_silence_.count()),
                "check vtgate, and the network to it");
}

Channel::Channel(const Endpoint& endpoint, std::stop_token stop)
    : endpoint_(&endpoint),
      headers_(endpoint.headers),
      channel_(endpoint.address, endpoint.tls, endpoint.largest_message, endpoint.keepalive, std::move(stop)) {
  const std::string password = endpoint.password.reveal();
  if (!fits_a_header(password)) {
    throw Failure(Fault::usage, "the password has a character that a gRPC header cannot carry",
                  "choose one of printable ASCII");
  }
  if (endpoint.username.empty()) return;
  headers_.emplace_back("username", endpoint.username);
  headers_.emplace_back("password", password);
}

std::unique_ptr<Call> Channel::call(std::string_view method, const std::string& request,
                                    std::chrono::seconds longest_silence) const {
  return std::make_unique<Call>(channel_.call(fmt::format("/vtgateservice.Vitess/{}", method), request, headers_),
                                *endpoint_, longest_silence);
}

}  // namespace millrace::vitess
