#include "operations/dead_letters.h"

#include "connectors/job.h"
#include "state/letter_file.h"
#include "state/skip_orders.h"
#include "state/state_folder.h"

namespace millrace {

void read_dead_letters(const Job& job, const std::filesystem::path& state_folder,
                       const std::function<void(std::string_view)>& use) {
  const Marks stored = StateFolder::peek(state_folder, job.file().name);
  const std::filesystem::path folder = letter_folder(state_folder);
  LetterFile::read_all(folder, use);
  for (const Job::Lane& lane : job.lanes()) {
    const SinkRequest request = job.sink_request(lane, stored);
    lane.sink->read_letters(request, use);
    for (const std::string& letter : letters_ahead_of(folder, lane.name, [&] { return lane.sink->peek_mark(request); }))
      use(letter);
  }
}

}  // namespace millrace
