#include "model/batch.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/padded_copy.h"
#include "model/text.h"

namespace millrace {
namespace {

void decode_one_by_one(const Run& run, const std::vector<std::string>& pieces, Batch& batch) {
  for (uint32_t i = run.skip; i < run.count; ++i) {
    const std::string_view piece = copy_into(batch.decoded.arena, pieces[i]);
    Run alone = run;
    alone.size = static_cast<uint32_t>(piece.size());
    alone.count = 1;
    alone.skip = 0;
    alone.first_ordinal += i - run.skip;
    try {
      run.decoder->decode(alone, piece, batch.decoded);
    } catch (const Failure& failure) {
      if (!failure.rejects_a_change()) throw;
      batch.rejections.push_back({failure});
    }
  }
}

}  // namespace

std::string CopyProgress::text() const {
  std::string line = table.empty() ? "copying" : fmt::format("copying {}: {}", table, counted(rows, "row"));
  if (estimated_rows > rows) line += fmt::format(" of about {}", estimated_rows);
  if (seconds_left) line += fmt::format(", about {:.0f} s left", *seconds_left);
  return line + fmt::format("; tables left: {}", tables_left);
}

uint64_t Batch::change_count() const {
  uint64_t count = 0;
  for (const Run& run : runs) count += run.count - run.skip;
  return count;
}

const Run& Batch::run_with(uint64_t ordinal) const {
  const auto later = std::ranges::upper_bound(runs, ordinal, {}, &Run::first_ordinal);
  return runs.at(static_cast<size_t>(later - runs.begin()) - 1);
}

void Batch::decode() {
  for (const Run& run : runs) {
    const std::string_view bytes = raw.view().substr(run.offset, run.size);
    const size_t before = decoded.changes.size();
    try {
      run.decoder->decode(run, bytes, decoded);
    } catch (const Failure& error) {
      if (!error.rejects_a_change()) throw;
      const std::vector<std::string> pieces = run.decoder->split(run, bytes);
      if (pieces.size() != run.count) throw;
      decoded.changes.resize(before);
      decode_one_by_one(run, pieces, *this);
    }
  }
}

void Batch::clear() {
  raw.clear();
  runs.clear();
  tables.clear();
  decoders.clear();
  weight = 0;
  progress = {};
  places.clear();
  transactions.clear();
  last = false;
  decoded.clear();
  encoded.clear();
  rejections.clear();
  failure.reset();
}

size_t Batch::capacity() const {
  return raw.capacity() + runs.capacity() * sizeof(Run) + decoded.changes.capacity() * sizeof(Change) +
         decoded.arena.capacity() + encoded.capacity();
}

}  // namespace millrace
