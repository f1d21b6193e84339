#include "node/definitions/custody.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/hocon/deferred.h"
#include "node/definitions/secrets.h"

namespace millrace {
namespace {

/// Ends each secret. No text holds a zero byte but in a variable's marks, and this is none of them.
constexpr std::string_view secret_end("\0\n", 2);

void for_each_option(Custody::Blocks blocks, const std::function<void(DocumentOption&)>& visit) {
  for (DocumentBlock* block : blocks) block->for_each_option(visit);
}

/// `keeps` may change the option.
void keep_options(DocumentBlock& block, const std::function<bool(DocumentOption&)>& keeps) {
  for (DocumentOption& set : std::exchange(block.options, {})) {
    for (DocumentBlock& inner : set.blocks) keep_options(inner, keeps);
    if (keeps(set)) block.options.push_back(std::move(set));
  }
}

[[noreturn]] void refuse_in_a_cluster(const DocumentOption& set, const JobOrigin& origin) {
  const bool has_a_file = set.option->name == "password";
  origin.reject(set.line, fmt::format("'{}' has a literal secret, and a cluster stores none", set.name()),
                fmt::format("write ${{NAME}} in its place, set NAME on each node and list it in allow.env{}",
                            has_a_file ? "; or use password_file, with a file in allow.paths" : ""));
}

}  // namespace

Custody::Custody(const NodeFile& node)
    : clustered_(node.clustered),
      confinement_(node),
      box_(node.options.has("key_file") ? node.options.path("key_file") : node.state_dir / "key",
           !node.options.has("key_file")) {}

ColumnNames Custody::column_names() const {
  return [this](std::string_view name) { return !confinement_.allows_variable(name); };
}

void Custody::tidy(Blocks blocks, const JobOrigin& origin) const {
  for (DocumentBlock* block : blocks) {
    settle_quoted_variables(*block, column_names());
    tidy_secrets(*block, origin);
  }
  // Each kept one is looked for among all that are stored.
  constexpr size_t most_secrets = 256;
  size_t secrets = 0;
  for_each_option(blocks, [&](const DocumentOption& set) {
    const bool kept = set.text == kept_secret();
    if (kept && clustered_) refuse_in_a_cluster(set, origin);
    if ((kept || holds_secret(set)) && ++secrets > most_secrets) {
      origin.reject(set.line, fmt::format("a job has a limit of {} literal secrets", most_secrets), "use a variable");
    }
  });
}

void Custody::resolve(Blocks blocks, const JobOrigin& origin) const {
  const auto resolves = [&](DocumentOption& set) {
    if (!confinement_.resolve(set, origin)) return false;
    if (clustered_) Confinement::require_file(set, origin);
    return true;
  };
  for (DocumentBlock* block : blocks) keep_options(*block, resolves);
}

bool Custody::resolve_for_a_check(Blocks blocks, const JobOrigin& origin, bool writes_here) const {
  bool readable = true;
  const auto resolves = [&](DocumentOption& set) {
    try {
      return confinement_.resolve(set, origin);
    } catch (const OutOfReach&) {
      if (!clustered_ || (writes_here && names_an_output(set))) throw;
      // Any password will do for a check of the other options.
      if (set.name().ends_with("password") || set.option->name == "salt") set.text = "unknown";
      readable = readable && !has_deferred(set.text) && std::ranges::none_of(set.items, has_deferred);
      return true;
    }
  };
  for (DocumentBlock* block : blocks) keep_options(*block, resolves);
  return readable;
}

Custody::Secrets Custody::take_secrets(Blocks blocks, const JobOrigin& origin) const {
  Secrets secrets;
  for_each_option(blocks, [&](DocumentOption& set) {
    if (!holds_secret(set)) return;
    if (clustered_) refuse_in_a_cluster(set, origin);
    secrets.push_back(std::exchange(set.text, kept_secret()));
  });
  return secrets;
}

void Custody::put_secrets(Blocks blocks, const Secrets& secrets) {
  size_t next = 0;
  for_each_option(blocks, [&](DocumentOption& set) {
    if (set.text == kept_secret()) set.text = secrets.at(next++);
  });
}

void Custody::refuse_kept_secrets(Blocks blocks, const JobOrigin& origin) {
  for_each_option(blocks, [&](const DocumentOption& set) {
    if (set.text == kept_secret()) refuse_in_a_cluster(set, origin);
  });
}

std::string Custody::seal(const Secrets& secrets, std::string_view context) const {
  std::string plain;
  for (const std::string& secret : secrets) plain.append(secret).append(secret_end);
  // The length of the sealed text would tell that of a password.
  constexpr size_t step = 64;
  plain.resize((plain.size() + step - 1) / step * step, ' ');
  return secrets.empty() ? "" : box_.seal(plain, context);
}

Custody::Secrets Custody::open(std::string_view sealed, std::string_view context) const {
  Secrets secrets;
  const std::string plain = sealed.empty() ? "" : box_.open(sealed, context);
  for (size_t start = 0, end = 0; (end = plain.find(secret_end, start)) != std::string::npos;
       start = end + secret_end.size()) {
    secrets.push_back(plain.substr(start, end - start));
  }
  return secrets;
}

}  // namespace millrace
