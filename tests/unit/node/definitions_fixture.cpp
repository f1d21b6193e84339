#include "tests/unit/node/definitions_fixture.h"

#include <cstdlib>
#include <fstream>

#include "model/failure.h"

namespace millrace {
namespace {

class RecordsInMemory final : public Records {
 public:
  [[nodiscard]] std::optional<StoredRecord> get(const std::string& key) const override {
    return values_.contains(key) ? std::optional(StoredRecord{key, values_.at(key), 1}) : std::nullopt;
  }

  [[nodiscard]] std::vector<StoredRecord> list(const std::string& prefix) const override {
    std::vector<StoredRecord> found;
    for (const auto& [key, value] : values_) {
      if (key.starts_with(prefix)) found.push_back({key, value, 1});
    }
    return found;
  }

  bool commit(const RecordChanges& changes) override {
    for (const RecordChanges::Write& write : changes.writes) {
      values_.erase(write.key);
      if (write.value) values_[write.key] = *write.value;
    }
    return true;
  }

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace

void DefinitionsTest::SetUp() {
  folder_ = testing::TempDir() + "definitions-" + std::to_string(::getpid());
  std::filesystem::create_directories(folder_ / "files");
  std::filesystem::create_directories(folder_ / "state");
  records_ = std::make_unique<RecordsInMemory>();
  start(usual_options);
}

void DefinitionsTest::TearDown() {
  for (const std::string& name : variables_) ::unsetenv(name.c_str());
  std::filesystem::remove_all(folder_);
}

void DefinitionsTest::start(const std::string& options, bool clustered) {
  write("node.conf", "node { id = a\n" + options + "\n}");
  node_ = load_node_file(folder_ / "node.conf");
  node_.clustered = clustered;
  definitions_ = std::make_unique<Definitions>(node_, *records_);
}

void DefinitionsTest::set_variable(const std::string& name, const std::string& value) {
  ::setenv(variables_.emplace_back(name).c_str(), value.c_str(), 1);
}

void DefinitionsTest::write(const std::filesystem::path& file, const std::string& text) const {
  std::ofstream(folder_ / file) << text;
}

JobDefinition DefinitionsTest::send(const Json& submission) {
  const JobDefinition definition = definitions_->accept(submission, [&](const std::string& name) {
    return stored_.contains(name) ? std::optional(stored_.at(name)) : std::nullopt;
  });
  return stored_[definition.name] = definition;
}

JobDefinition DefinitionsTest::apply(const std::string& text, const std::vector<std::string>& variables) {
  return send({{"text", text}, {"file_name", "shop.conf"}, {"variables", variables}});
}

std::string DefinitionsTest::refusal_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.fault(), Fault::usage);
    return failure.cause() + "; " + failure.remedy();
  }
  return "accepted";
}

std::string DefinitionsTest::refusal(const std::string& text) {
  return refusal_of([&] { apply(text); });
}

std::string DefinitionsTest::document_refusal(const Json& document) {
  return refusal_of([&] { send({{"document", document}}); });
}

std::string DefinitionsTest::mysql_job(const std::string& options, const std::string& rest) {
  return "source { MySQL-CDC {\nhostname = db, username = cdc, database-names = [shop]\n" + options + "\n} }\n" + rest;
}

std::string DefinitionsTest::kafka_job(const std::string& options) {
  return "source { Kafka {\nbootstrap.servers = \"broker:9092\", topic = t\n" + options + "\n} }\n";
}

}  // namespace millrace
