#include "node/definitions/path_fence.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace millrace {
namespace {

namespace fs = std::filesystem;

/// As many as Linux follows.
constexpr int most_links = 40;

/// Walks as the kernel will once the missing folders are made. `weakly_canonical` would not follow a link whose target
/// is missing, nor one behind `missing/..`.
bool walk(const fs::path& path, fs::path& here, int& links) {
  for (const fs::path& step : path) {
    if (step.empty() || step == ".") continue;
    here = step == ".." ? here.parent_path() : here / step;
    std::error_code no_link;
    const fs::path target = fs::read_symlink(here, no_link);
    if (no_link) continue;
    here = here.parent_path();
    ++links;
    if (links > most_links || !walk(target, here, links)) return false;
  }
  return true;
}

std::optional<fs::path> real_place(const fs::path& absolute) {
  fs::path here;
  int links = 0;
  return walk(absolute, here, links) ? std::optional(here) : std::nullopt;
}

bool starts_with(const fs::path& path, const fs::path& start) {
  return std::ranges::mismatch(start, path).in1 == start.end();
}

bool lies_in(const fs::path& real, const fs::path& folder) {
  const std::optional<fs::path> top = real_place(folder);
  return top && starts_with(real, *top);
}

}  // namespace

PathFence::PathFence(std::vector<fs::path> folders, std::vector<fs::path> reserved)
    : folders_(std::move(folders)), reserved_(std::move(reserved)) {}

PathFence::Verdict PathFence::judge(const fs::path& absolute) const {
  constexpr size_t longest_path = 4096;
  if (absolute.native().size() >= longest_path) return Verdict::outside;
  fs::path here;
  int links = 0;
  for (const fs::path& step : absolute) {
    // A sink makes the missing folders on its way, so one that is only passed through counts too.
    if (step == ".." && !leads_to_a_folder(here)) {
      if (const Verdict verdict = judge_real(here); verdict != Verdict::inside) return verdict;
    }
    if (!walk(step, here, links)) return Verdict::outside;
  }
  return judge_real(here);
}

bool PathFence::leads_to_a_folder(const fs::path& real) const {
  return std::ranges::any_of(folders_, [&](const fs::path& folder) {
    const std::optional<fs::path> top = real_place(folder);
    return top && starts_with(*top, real);
  });
}

PathFence::Verdict PathFence::judge_real(const fs::path& real) const {
  if (std::ranges::none_of(folders_, [&](const fs::path& folder) { return lies_in(real, folder); })) {
    return Verdict::outside;
  }
  const bool reserved = std::ranges::any_of(reserved_, [&](const fs::path& own) {
    std::error_code missing;
    return lies_in(real, own) || fs::equivalent(real, own, missing);
  });
  return reserved ? Verdict::reserved : Verdict::inside;
}

}  // namespace millrace
