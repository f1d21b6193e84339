#include "node/node_file.h"
#include "node/operations/letter_pages.h"
#include "node/operations/owned_job.h"
#include "node/operations/routes.h"
#include "node/watch/repeater.h"
#include "operations/dead_letters.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

struct TendedPages {
  LetterPages pages;
  std::jthread tending = repeat([this](const std::stop_token&) {
    pages.drop_idle(10min);
    return 1min;
  });
};

std::string page_for(const NodeParts& node, LetterPages& pages, const OwnedJob& owned, const HttpRequest& request) {
  const uint64_t limit = request.number("limit", 100, 10'000);
  const std::string cursor = request.parameter("cursor");
  const LetterSource source = [&](const auto& use) { read_dead_letters(*owned.job, owned.folder(), use); };
  if (cursor.empty()) return LetterPages::page(source, request.number("offset", 0), limit);
  if (request.parameters.contains("offset"))
    throw Failure(Fault::usage, "offset and cursor do not go together", "leave one out");
  return cursor == "start" ? pages.first_page(source, limit, node.file->state_dir) : pages.next_page(cursor, limit);
}

}  // namespace

void add_letter_routes(Router& router, const NodeParts& node) {
  const auto answer = [node, tended = std::make_shared<TendedPages>()](const OwnedJob& owned,
                                                                       const HttpRequest& request) {
    return HttpResponse{200, "application/json", page_for(node, tended->pages, owned, request)};
  };
  router.add("GET", "/api/v1/jobs/{name}/dead-letters", with_limit(12, at_owner(node, answer)));
}

}  // namespace millrace
