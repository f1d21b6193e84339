#include "connectors/mysql/verify/row_pile.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "codecs/binlog/byte_reader.h"

namespace millrace {
namespace {

/// For each identity and digest, a row and how many more of it the target has.
using Tally = std::map<std::pair<Digest, Digest>, std::pair<PiledRow, int64_t>>;

void append_number(uint64_t number, std::string& out) {
  out.append(std::bit_cast<std::array<char, sizeof number>>(number).data(), sizeof number);
}

void count_rows(std::string_view bytes, const std::vector<TablePtr>& tables, Tally& tally) {
  ByteReader reader(bytes);
  while (!reader.at_end()) {
    const int64_t step = static_cast<Side>(reader.u8()) == Side::target ? 1 : -1;
    PiledRow row{{reader.u64(), reader.u64()}, {reader.u64(), reader.u64()}, {tables.at(reader.u64())}};
    row.row.bytes = reader.bytes(reader.u64());
    const auto entry = tally.try_emplace({row.identity, row.digest}).first;
    auto& [kept, count] = entry->second;
    if (count == 0) kept = std::move(row);
    count += step;
    if (count == 0) tally.erase(entry);
  }
}

}  // namespace

std::string Mismatch::shown(const TablePair& pair) const {
  const KeptRow& row = (source ? source : target)->row;
  Arena arena;
  return RowPrinter(pair, *row.table).shown(row.cells(arena));
}

void BucketSums::add(Side side, const Digest& identity, const Digest& digest) {
  Digest& sum = sums_[identity.first % sums_.size()];
  const uint64_t sign = side == Side::target ? 1 : UINT64_MAX;
  sum.first += sign * digest.first;
  sum.second += sign * digest.second;
}

double BucketSums::share_differing() const {
  return 1 - static_cast<double>(std::ranges::count(sums_, Digest())) / static_cast<double>(sums_.size());
}

void RowPile::add(Side side, const PiledRow& row) {
  std::string& out = parts_[row.identity.second % parts_.size()].held;
  const size_t before = out.size();
  out += static_cast<char>(side);
  for (const uint64_t number : {row.identity.first, row.identity.second, row.digest.first, row.digest.second})
    append_number(number, out);
  if (tables_.empty() || tables_.back() != row.row.table) tables_.push_back(row.row.table);
  append_number(tables_.size() - 1, out);
  append_number(row.row.bytes.size(), out);
  out += row.row.bytes;
  held_ += out.size() - before;
  if (held_ > memory_) spill();
}

void RowPile::spill() {
  if (!file_) file_ = File::temporary(std::filesystem::temp_directory_path());
  for (Part& part : parts_) {
    if (part.held.empty()) continue;
    file_->write(part.held);
    part.spilled.push_back({file_size_, part.held.size()});
    file_size_ += part.held.size();
    std::string().swap(part.held);
  }
  held_ = 0;
}

void RowPile::match(const std::function<void(Mismatch)>& take) {
  for (const Part& part : parts_) {
    Tally tally;
    for (const Block& block : part.spilled) {
      std::string bytes(block.size, '\0');
      file_->seek(block.offset);
      file_->read(bytes.data(), bytes.size());
      count_rows(bytes, tables_, tally);
    }
    count_rows(part.held, tables_, tally);
    while (!tally.empty()) {
      Mismatch mismatch{tally.begin()->first.first};
      for (; !tally.empty() && tally.begin()->first.first == mismatch.identity; tally.erase(tally.begin())) {
        auto& [row, count] = tally.begin()->second;
        (count > 0 ? mismatch.target : mismatch.source) = std::move(row);
        mismatch.surplus += count;
      }
      take(std::move(mismatch));
    }
  }
}

}  // namespace millrace
