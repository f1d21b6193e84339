#include "connectors/http/stream_state.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <vector>

#include "model/failure.h"
#include "model/text.h"

namespace millrace {

std::string StreamState::encode() const {
  return fmt::format("1 {} {}", id, is_repeatable ? "repeatable" : "unrepeatable");
}

StreamState StreamState::decode(std::string_view stored) {
  if (stored.empty()) return {};
  std::vector<std::string_view> words = split(stored, ' ');
  words.resize(3);
  StreamState state{std::string(words[1]), words[2] == "repeatable"};
  if (state.encode() != stored || !parse_number<uint64_t>(state.id, 16)) {
    throw Failure(Fault::blocked, "the stored state of an Http sink is damaged, or of a later release",
                  "run the release that wrote it, restore the state folder, or run the job under a new name");
  }
  return state;
}

std::string idempotency_key(std::string_view scope, uint64_t first_ordinal, std::string_view body) {
  const XXH64_hash_t seed = XXH3_64bits_withSeed(scope.data(), scope.size(), first_ordinal);
  const auto [low, high] = XXH3_128bits_withSeed(body.data(), body.size(), seed);
  const std::string hex = fmt::format("{:016x}{:016x}", high, low);
  // The two fixed digits say that it is a UUID of its maker's own design.
  return fmt::format("{}-{}-8{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(13, 3), hex.substr(17, 3),
                     hex.substr(20));
}

}  // namespace millrace
