#include "connectors/http/receiver.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "connectors/deadline.h"
#include "connectors/http/answers.h"
#include "connectors/http/http_options.h"
#include "model/clock.h"
#include "model/failure.h"
#include "model/log.h"
#include "model/wait_note.h"

namespace millrace {
namespace {

/// Lets a job that is told to stop deliver what it has read, so that nothing is sent twice.
constexpr std::chrono::seconds time_to_finish(3);

Failure stopped() {
  return {Fault::transient, "the job was stopped before the receiver had taken everything"};
}

Transfer::Options transfer_options(const HttpConfig& config, std::function<bool()> keep_waiting) {
  return {.url = config.url,
          .tls = config.tls,
          .patience = config.timeout,
          .connect_patience = config.connect_timeout,
          .most_reply_bytes = size_t{64} << 10,
          .keep_waiting = std::move(keep_waiting)};
}

std::string described(const Transfer::Reply& reply, const HttpConfig& config, const std::string& authorization) {
  std::vector<std::string> secrets = config.secrets;
  secrets.insert(secrets.end(), {authorization, config.username, config.password.reveal()});
  if (!reply.trouble.empty() && reply.status < 300) {
    // That may be the login of a proxy.
    const bool has_login = reply.detail.find('@') != std::string::npos;
    return "the receiver does not answer: " + (has_login ? reply.trouble : discreet_excerpt(reply.detail, secrets));
  }
  const bool is_a_page = reply.content_type.starts_with("text/html") && !reply.body.empty() && reply.body[0] == '<';
  const std::string said = is_a_page || reply.status < 400 ? "" : discreet_excerpt(reply.body, secrets);
  return fmt::format("the receiver answers {}{}", reply.status, said.empty() ? "" : " (" + said + ')');
}

}  // namespace

Receiver::Receiver(const HttpConfig& config, std::string lane, std::stop_token stop)
    : config_(&config),
      lane_(std::move(lane)),
      stop_(std::move(stop)),
      transfer_(transfer_options(config, [this] { return may_go_on(); })) {}

std::optional<Receiver::Refusal> Receiver::post(std::string_view body, const std::vector<std::string>& headers) {
  std::optional<WaitNote> note;
  bool may_be_under_way = false;
  bool was_cut_off = false;
  for (uint64_t failures = 1;; ++failures) {
    // A server that hangs up on a body that is too large may leave no time to read its reason.
    const Transfer::Reply reply = attempt(body, headers, was_cut_off);
    const Answer answer = meaning_of(reply, may_be_under_way);
    if (answer == Answer::taken) return std::nullopt;
    if (reply.abandoned) throw stopped();
    const std::string cause = described(reply, *config_, authorization_);
    if (answer == Answer::bad_records) return Refusal{.is_too_large = reply.status == 413, .text = cause};
    if (answer == Answer::bad_request) throw Failure(Fault::blocked, cause, remedy_for_status(reply.status));
    if (failures > config_->retries.value_or(UINT64_MAX)) {
      throw Failure(Fault::environment, fmt::format("{}; `retry` allows no more than {}", cause, failures - 1),
                    "run the job again once the receiver is back; without that option, it waits for the receiver");
    }
    was_cut_off = !reply.trouble.empty();
    may_be_under_way = may_be_under_way || was_cut_off || reply.status >= 500 || reply.status == 409;
    const auto wait = wait_after(reply, failures, config_->first_backoff, config_->longest_backoff);
    log_warning(fmt::format("{}: {}; trying again in {} ms", lane_, cause, wait.count()));
    if (!note) note.emplace("retrying: " + cause);
    pause(wait);
  }
}

Transfer::Reply Receiver::attempt(std::string_view body, const std::vector<std::string>& headers, bool asks_first) {
  if (const auto now = Clock::now(); now < next_request_at_) pause(next_request_at_ - now);
  if (!may_go_on()) throw stopped();
  Transfer::Request request{config_->method, config_->headers, body, asks_first};
  request.headers.insert(request.headers.end(), headers.begin(), headers.end());
  authorization_ = authorization_of(*config_);
  if (!authorization_.empty()) request.headers.push_back("Authorization: " + authorization_);
  Transfer::Reply reply = transfer_.send(request);
  next_request_at_ = Clock::now() + config_->request_interval;
  return reply;
}

bool Receiver::may_go_on() {
  if (!stop_.stop_requested()) return true;
  if (!give_up_at_) give_up_at_ = Clock::now() + time_to_finish;
  return Clock::now() < *give_up_at_;
}

void Receiver::pause(Clock::duration time) const {
  if (!sleep_unless_stopped(time, stop_)) throw stopped();
}

void try_connecting(const HttpConfig& config) {
  Transfer::Options options = transfer_options(config, [] { return true; });
  options.connect_patience = std::min<std::chrono::milliseconds>(config.connect_timeout, patience_to_connect);
  const Transfer::Reply reply = Transfer(std::move(options)).connect();
  if (reply.trouble.empty()) return;
  throw Failure(Fault::transient, described(reply, config, {}),
                "check that it runs, the sink's url, and its tls block");
}

}  // namespace millrace
