#include "cli/remote_node.h"

#include <gmock/gmock.h>

#include "cli/raw_json.h"

namespace millrace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

TEST(NodeUrls, TakeTheSchemeThatKeepsTheTokenSafe) {
  EXPECT_THAT(node_urls("", false), ElementsAre("http://127.0.0.1:7070"));
  EXPECT_THAT(node_urls("localhost:1, [::1]:2,a.invalid:3", false),
              ElementsAre("http://localhost:1", "http://[::1]:2", "https://a.invalid:3"));
  EXPECT_THAT(node_urls("https://a.invalid/behind/proxy", false), ElementsAre("https://a.invalid/behind/proxy"));
}

TEST(NodeUrls, ArePlainBeyondLoopbackOnlyOnRequest) {
  for (const char* url : {"http://a.invalid", "HTTP://a.invalid:7070", "http://127.0.0.1.invalid"}) {
    EXPECT_THAT([&] { node_urls(url, false); }, ThrowsMessage<Failure>(HasSubstr("unencrypted"))) << url;
    EXPECT_THAT(node_urls(url, true), ElementsAre(url));
  }
  EXPECT_THROW(node_urls("http://127.0.0.1,http://a.invalid", false), Failure);
}

TEST(NodeUrls, ThatAreMalformedAreNotRepeated) {
  for (const char* url :
       {"https://me:secret@a.invalid", "ftp://secret.invalid", "https://a.invalid?secret", "secret x", ","})
    EXPECT_THAT([&] { node_urls(url, true); }, ThrowsMessage<Failure>(Not(HasSubstr("secret")))) << url;
}

TEST(RawJson, KeepsEveryDigit) {
  const std::string reply = R"({"items":[{"n":123456789012345678901234567890.10}, {"s":"]}"}],"next":null,"a":"b"})";
  EXPECT_THAT(raw_elements(reply, "items"), ElementsAre(R"({"n":123456789012345678901234567890.10})", R"({"s":"]}"})"));
  EXPECT_EQ(raw_member(reply, "next"), "null");
  EXPECT_EQ(raw_member(reply, "a"), R"("b")");
  EXPECT_THROW(raw_member(reply, "other"), Failure);
  EXPECT_THROW(raw_member("<html>", "a"), Failure);
}

}  // namespace
}  // namespace millrace
