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
    const uint64_t next_ordinal = job.sink_request(lane, stored).stored.head.next_ordinal;
    for (const std::string& letter : SkipOrders(folder, lane.name).letters_ahead_of(next_ordinal)) use(letter);
  }
}

}  // namespace millrace
