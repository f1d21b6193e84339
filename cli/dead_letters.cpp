#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "cli/commands.h"
#include "cli/raw_json.h"
#include "config/hocon/variables.h"
#include "node/operations/replies.h"
#include "operations/dead_letters.h"
#include "operations/skipping.h"
#include "state/letter_format.h"

namespace millrace {
namespace {

/// The values of variables are left out, since any of them may be a secret.
std::string skip_command_line(const JobArguments& arguments) {
  std::string line = "millrace skip " + shell_word(arguments.file);
  if (!arguments.state_dir.empty()) line += " --state-dir " + shell_word(arguments.state_dir);
  for (const std::string& name : Variables(arguments.variables).names()) line += " -i " + shell_word(name + "=...");
  return line;
}

/// Prints letters as they come, so that any number of them fit.
class Listing {
 public:
  explicit Listing(bool json) : json_(json) {}

  void add(std::string_view letter) {
    constexpr size_t worth_a_write = size_t{64} << 10;
    if (json_) {
      // Refuses a letter that is damaged or too new.
      headline_of_letter(letter);
      text_.append(count_ == 0 ? "[\n" : ",\n").append(letter);
    } else {
      text_ += describe_letter(letter);
    }
    ++count_;
    if (text_.size() >= worth_a_write) print(std::exchange(text_, {}));
  }

  void finish() const {
    if (json_) {
      print(count_ == 0 ? "[]\n" : text_ + "\n]\n");
    } else {
      print(count_ == 0 ? "no dead letters\n" : text_);
    }
  }

 private:
  bool json_;
  uint64_t count_ = 0;
  std::string text_;
};

std::string skip_one(const JobArguments& arguments) {
  if (arguments.is_on_node()) return arguments.call("POST", "/skip", nullptr).at("skipped");
  const Job job = arguments.load();
  return skip(job, arguments.state_path(job));
}

void list_from_node(const JobArguments& arguments, Listing& listing) {
  RemoteNode node = arguments.remote();
  for (Json cursor = "start"; !cursor.is_null();) {
    const std::string query = "/dead-letters?limit=10000&cursor=" + url_escaped(cursor.get<std::string>());
    const std::string page = node.call_for_text("GET", job_path(arguments.file, query), nullptr, RemoteNode::no_limit);
    for (const std::string& letter : raw_elements(page, "items")) listing.add(letter);
    cursor = Json::parse(raw_member(page, "next"));
  }
}

}  // namespace

Failure offer_skip(const JobArguments& arguments, const std::filesystem::path& state_folder, const Failure& failure) {
  return offer_skip(skip_command_line(arguments), state_folder, failure);
}

void skip_command(const JobArguments& arguments) {
  print(fmt::format("skipped, and kept as a dead letter: {}\n", skip_one(arguments)));
}

void dead_letters_command(const JobArguments& arguments, bool json) {
  Listing listing(json);
  if (arguments.is_on_node()) {
    list_from_node(arguments, listing);
  } else {
    const Job job = arguments.load();
    read_dead_letters(job, arguments.state_path(job), [&](std::string_view letter) { listing.add(letter); });
  }
  listing.finish();
}

}  // namespace millrace
