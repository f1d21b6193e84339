#include "connectors/mysql/options/address.h"

#include <gtest/gtest.h>

#include "model/failure.h"

namespace millrace {
namespace {

/// "user|password|host:port,host|database|name=value;", or the cause of a refusal.
std::string parts(std::string_view text) {
  try {
    const MysqlAddress address = parse_address(text);
    std::string all = address.user + '|' + address.password + '|';
    for (const auto& [host, port] : address.hosts) all += host + (port ? ':' + std::to_string(*port) : "") + ',';
    all.back() = '|';
    all += address.database + '|';
    for (const auto& [name, value] : address.parameters) all.append(name).append("=").append(value).append(";");
    return all;
  } catch (const Failure& failure) {
    return "refused: " + failure.cause() + failure.remedy();
  }
}

TEST(Address, ReadsGoDsns) {
  EXPECT_EQ(parts("u:p@tcp(db:3307)/shop?tls=true&loc=Asia%2FTokyo"), "u|p|db:3307|shop|loc=Asia/Tokyo;tls=true;");
  EXPECT_EQ(parts("u@tcp(db)/"), "u||db||");
  EXPECT_EQ(parts("u:p@/shop"), "u|p|127.0.0.1|shop|");
  EXPECT_EQ(parts("u:p@tcp([::1]:3307)/a%2Fb"), "u|p|::1:3307|a/b|");
  EXPECT_EQ(parts("u:p@tcp(a:1, b)/shop"), "u|p|a:1,b|shop|");
}

TEST(Address, AGoPasswordNeedsNoEscapes) {
  EXPECT_EQ(parts("u:p@s:s/w%41?(x)@tcp(db)/shop"), "u|p@s:s/w%41?(x)|db|shop|");
  EXPECT_EQ(parts("u:a/b@tcp(db)"), "u|a/b|db||");
}

TEST(Address, ReadsUrls) {
  EXPECT_EQ(parts("jdbc:mysql://db:3307"), "||db:3307||");
  EXPECT_EQ(parts("jdbc:mariadb://a,b:2/shop?useSSL=false&x=a@b"), "||a,b:2|shop|useSSL=false;x=a@b;");
  EXPECT_EQ(parts("jdbc:mysql://db?useSSL=true"), "||db||useSSL=true;");
  EXPECT_EQ(parts("mysql://u:p%40%2f@[::1]/shop"), "u|p@/|::1|shop|");
}

TEST(Address, AHostIsANameOrAnIpAddress) {
  EXPECT_EQ(parts("u@tcp(my_db-1.example.,[fe80::1%eth0]:1,::1)/"), "u||my_db-1.example.,fe80::1%eth0:1,::1||");
  for (const std::string host : {"[a?b]:1", "a?b", "a)b", "db;port=1", "db\u00a0", "a\tb", "[[::1]]"}) {
    EXPECT_TRUE(parts("u@tcp(" + host + ")/").starts_with("refused: a host or its port is malformed")) << host;
  }
}

TEST(Address, RefusalsRepeatNothing) {
  for (const char* text : {"u:hush@unix(/run/hush.sock)/shop", "u:hush@db:3306/shop", "u:hush@tcp(db:0)/", "hush",
                           "u:hush@tcp(db:65536)/", "u:hush@tcp(a,,b)/", "jdbc:postgresql://hush/", "mysql://u:hush"}) {
    EXPECT_TRUE(parts(text).starts_with("refused")) << text;
    EXPECT_EQ(parts(text).find("hush"), std::string::npos) << text;
  }
}

}  // namespace
}  // namespace millrace
