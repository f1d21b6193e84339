#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

#include "config/document/job_document.h"
#include "connectors/http/answers.h"
#include "connectors/http/stream_state.h"
#include "connectors/job.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The lane's name, or why there is none.
std::string outcome_of(const std::string& options) {
  const JobOrigin origin{.name = "job.conf"};
  const std::string text =
      "source { MySQL-CDC { hostname = h, username = u, database-names = [d] } }\nsink { Http {\n" + options +
      "\n} }\nenv.job.name = j";
  try {
    const Job job(job_of(parse_document(text, {}, origin, job_grammar()), origin, job_grammar()));
    return job.lanes().at(0).name;
  } catch (const Failure& failure) {
    return failure.cause() + "; " + failure.remedy();
  }
}

TEST(HttpOptions, TheLanesNameTellsPathsApartAndShowsNone) {
  const std::string name = outcome_of(R"(url = "https://u:hunter2@Example.com:8443/hunter2?k=hunter2")");
  EXPECT_THAT(name, AllOf(HasSubstr("Http example.com:8443 [path "), Not(HasSubstr("hunter2"))));
  EXPECT_EQ(name, outcome_of(R"(url = "http://example.com:8443/hunter2?k=new")"));
  EXPECT_NE(name, outcome_of(R"(url = "https://example.com:8443/other")"));
  EXPECT_EQ(outcome_of(R"(url = "https://example.com")"), "Http example.com");
}

TEST(HttpOptions, MistakesAreNamedWithoutTheirSecrets) {
  const std::string url = "url = \"https://h/\", ";
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {R"(url = "ftp://h/hunter2")", "not a web address"},
      {R"(url = "h/hunter2")", "not a web address"},
      {R"(url = "https://h/hunter2 x")", "not a web address"},
      {R"(url = "https://h/hunter2\r\nX: y")", "not a web address"},
      {R"(url = "http://h/", tls.ca_file = ca.pem)", "has no TLS"},
      {R"(url = "https://u:hunter2@h/", bearer_token = t)", "several logins"},
      {url + "tls.mode = preferred", "always uses TLS"},
      {url + R"(headers { A = "hunter2\r\nB: c" })", "line end"},
      {url + R"(headers { "A: hunter2\nB" = c })", "HTTP forbids"},
      {url + R"(headers { A = "" })", "is empty"},
      {url + "headers { content-length = 1 }", "sink's own"},
      {url + R"(headers { authorization = "hunter2" }, username = u)", "several logins"},
      {url + R"(bearer_token = "hunter2\nA: b")", "not one line"},
      {url + R"(password = "hunter2")", "needs a 'username'"},
      {url + R"(username = "u:hunter2")", "no colon"},
      {url + "params { a = b }", "belongs in `url`"},
  };
  for (const auto& [options, error] : mistakes) {
    EXPECT_THAT(outcome_of(options), AllOf(HasSubstr("job.conf:"), HasSubstr(error), Not(HasSubstr("hunter2"))));
  }
}

TEST(HttpAnswers, OnlyAWhole2xxTakesARequest) {
  EXPECT_EQ(meaning_of({.status = 202}, false), Answer::taken);
  EXPECT_EQ(meaning_of({.trouble = "reset", .status = 200}, false), Answer::not_now);
  EXPECT_EQ(meaning_of({.trouble = "reset", .status = 413}, false), Answer::bad_records);
  EXPECT_EQ(meaning_of({.status = 413, .retry_after = 1s}, false), Answer::not_now);
  EXPECT_EQ(meaning_of({.status = 403, .retry_after = 1s}, false), Answer::not_now);
  EXPECT_EQ(meaning_of({.status = 303, .retry_after = 1s}, false), Answer::bad_request);
  EXPECT_EQ(meaning_of({.status = 501}, false), Answer::bad_request);
}

TEST(HttpAnswers, WaitsDoubleUpToTheirBoundOrAsAsked) {
  EXPECT_EQ(wait_after({}, 1, 100ms, 10s), 100ms);
  EXPECT_EQ(wait_after({}, 4, 100ms, 10s), 800ms);
  EXPECT_EQ(wait_after({}, UINT64_MAX, 24h, 10s), 10s);
  EXPECT_EQ(wait_after({.retry_after = 90s}, 1, 100ms, 10s), 90s);
  EXPECT_EQ(wait_after({.retry_after = std::chrono::seconds::max()}, 1, 100ms, 10s), 1h);
  EXPECT_EQ(wait_after({.retry_after = -5s}, 1, 100ms, 10s), 100ms);
}

TEST(HttpAnswers, AnExcerptIsOneShortLineOfTextWithNoSecret) {
  const std::array<std::string, 2> secrets = {"/hook/hunter2", "a!b@c"};
  EXPECT_EQ(discreet_excerpt("bad\n\\/hook\\/hunter2 or a!b@c\n", secrets), R"(bad \/...\/... or ...)");
  EXPECT_EQ(discreet_excerpt(std::string(299, 'x') + "é", secrets), std::string(299, 'x'));
  EXPECT_EQ(discreet_excerpt("\xff\xfe", secrets), "");
}

TEST(HttpStream, ItsStateIsReadBackOrRefused) {
  const std::string stored = "1 00ff00ff00ff00ff repeatable";
  EXPECT_EQ(StreamState::decode(stored).encode(), stored);
  for (const char* damaged : {"1", "2 00ff repeatable", "1 00ff repeated", "1 a\r\nb repeatable"}) {
    EXPECT_THROW(StreamState::decode(damaged), Failure) << damaged;
  }
}

TEST(HttpStream, AKeyStandsForScopePositionAndBody) {
  const std::string key = idempotency_key("a", 1, "x");
  EXPECT_EQ(key, idempotency_key("a", 1, "x"));
  EXPECT_NE(key, idempotency_key("b", 1, "x"));
  EXPECT_NE(key, idempotency_key("a", 2, "x"));
  EXPECT_NE(key, idempotency_key("a", 1, "y"));
}

}  // namespace
}  // namespace millrace
