#include "node/definitions/kept_secrets.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "config/hocon/deferred.h"
#include "node/definitions/secrets.h"
#include "node/definitions/server_access.h"

namespace millrace {
namespace {

using Blocks = std::vector<const DocumentBlock*>;

constexpr std::string_view moved = "but the server's address or its TLS settings have changed";

bool same_but_for_secrets(const DocumentBlock& block, const DocumentBlock& stored) {
  return std::ranges::equal(block.options, stored.options, [](const DocumentOption& own, const DocumentOption& other) {
    return own == other || (own.text == kept_secret() && own.name() == other.name());
  });
}

bool same_option(const DocumentBlock& block, const DocumentBlock& stored, std::string_view name) {
  const DocumentOption* own = block.find(name);
  const DocumentOption* other = stored.find(name);
  return own == nullptr || other == nullptr ? own == other : own->text == other->text && own->items == other->items;
}

/// Keeps those that pass, unless none does.
template <typename Test>
void prefer(Blocks& blocks, const Test& test) {
  if (std::ranges::any_of(blocks, test)) std::erase_if(blocks, std::not_fn(test));
}

class Restorer {
 public:
  Restorer(DocumentBlock block, const SecretHolders& holders, const JobOrigin& origin)
      : block_(std::move(block)), holders_(&holders), origin_(&origin) {}

  std::string secret_for(const DocumentOption& set) {
    const auto secret_in = [&](const DocumentBlock* holder) {
      const DocumentOption* found = holder == nullptr ? nullptr : holder->find(set.option->name, set.key);
      return found != nullptr && holds_secret(*found) ? &found->text : nullptr;
    };
    Blocks holders;
    if (secret_in(holders_->connection) != nullptr) holders.push_back(holders_->connection);
    if (holders.empty() || !same_option(block_, *holders[0], "username")) {
      if (!stored_) stored_ = holders_->stored();
      for (const DocumentBlock& stored : *stored_) {
        if (secret_in(&stored) != nullptr) holders.push_back(&stored);
      }
    }
    if (holders.empty()) reject(set, "but none is stored for it");
    // Such a URL is sent only where it says itself.
    const bool goes_to_the_server = set.option->name != "metalake_url";
    if (goes_to_the_server) {
      std::erase_if(holders, [&](const DocumentBlock* holder) { return !goes_to_the_same_place(block_, *holder); });
    }
    if (holders.empty()) reject(set, moved);
    narrow(holders);
    const std::string& secret = *secret_in(holders[0]);
    if (std::ranges::any_of(holders, [&](const DocumentBlock* holder) { return *secret_in(holder) != secret; })) {
      reject(set, "but several are stored that it could mean");
    }
    if (goes_to_the_server) taken_.emplace_back(set, holders[0]);
    return secret;
  }

  /// The address may itself have been kept, from another block than the password.
  void check_restored(const DocumentBlock& block) const {
    for (const auto& [set, holder] : taken_) {
      if (!goes_to_the_same_place(block, *holder)) reject(set, moved);
    }
  }

 private:
  void narrow(Blocks& holders) const {
    prefer(holders, [&](const DocumentBlock* holder) { return same_but_for_secrets(block_, *holder); });
    prefer(holders, [&](const DocumentBlock* holder) {
      return same_but_for_secrets(block_, *holder) && stored_ && holders_->index < stored_->size() &&
             holder == &(*stored_)[holders_->index];
    });
    for (const std::string_view name : {"username", "tables"}) {
      prefer(holders, [&](const DocumentBlock* holder) { return same_option(block_, *holder, name); });
    }
  }

  [[noreturn]] void reject(const DocumentOption& set, std::string_view why) const {
    origin_->reject(set.line, fmt::format("'{}' keeps a stored secret, {}", set.name(), why), "give the secret again");
  }

  /// As it was submitted.
  DocumentBlock block_;
  const SecretHolders* holders_;
  const JobOrigin* origin_;
  std::optional<std::vector<DocumentBlock>> stored_;
  std::vector<std::pair<DocumentOption, const DocumentBlock*>> taken_;
};

}  // namespace

void restore_kept_secrets(DocumentBlock& block, const SecretHolders& holders, const JobOrigin& origin) {
  std::optional<Restorer> restorer;
  block.for_each_option([&](DocumentOption& set) {
    if (set.text != kept_secret()) return;
    if (!restorer) restorer.emplace(block, holders, origin);
    set.text = restorer->secret_for(set);
  });
  if (restorer) restorer->check_restored(block);
}

}  // namespace millrace
