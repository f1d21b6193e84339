#include "connectors/mysql/verify/range_comparer.h"

#include <fmt/core.h>

#include <utility>

#include "connectors/mysql/binlog/locate.h"
#include "model/plan_cache.h"

namespace millrace {
namespace {

constexpr std::chrono::hours longest_query{24};
constexpr std::string_view open_view = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY";

}  // namespace

RangeComparer::RangeComparer(const Sides& sides, Pace pace)
    : sides_(sides),
      pace_(std::move(pace)),
      source_(*sides.source, {}, longest_query),
      target_(*sides.target, {}, longest_query),
      mapper_(sides.replication->make_mapper()) {
  for (CopySession* session : {&source_, &target_}) {
    session->connection().query(checksum_settings);
    session->connection().query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  }
}

std::pair<Checksum, Checksum> RangeComparer::checksums(const TablePair& pair, const KeyRange& range) {
  const bool ordered = pair.cuts.has_value();
  ask_checksum(source_.connection(),
               checksum_query(pair.texts->source, pair.source_rows(*pair.sources.front(), range), ordered));
  ask_checksum(target_.connection(), checksum_query(pair.texts->target, pair.target_rows(range), ordered));
  std::pair sums{take_checksum(source_.connection()), take_checksum(target_.connection())};
  pace_(std::max(sums.first.rows, sums.second.rows));
  return sums;
}

std::vector<KeyRange> RangeComparer::split(const TablePair& pair, Side side, const KeyRange& range, uint64_t rows,
                                           size_t most) {
  const KeyedReads& reads = side == Side::source ? pair.cuts->source : pair.cuts->target;
  CopySession& session = side == Side::source ? source_ : target_;
  const auto ask = [&](const std::string& sql) { return session.connection().query(sql).at(0).at(0); };
  std::vector<KeyRange> parts{range};
  while (parts.size() < most) {
    const KeyValue end = reads.key_after(session, parts.back().low, rows);
    if (end.empty() || (!range.high.empty() && reads.key().at_most(std::array{&range.high}, end, ask).front())) break;
    parts.back().high = end;
    parts.push_back({end, range.high});
  }
  return parts;
}

std::shared_ptr<Reading> RangeComparer::open_views(TableCase& table, const KeyRange& range) {
  target_.connection().query(open_view);
  auto reading = std::make_shared<Reading>(Reading{&table, range, sides_.standings->seen_by(target_.connection())});
  const Standing& standing = reading->standing;
  reading->view_low = standing.position.place;
  if (standing.obstacle.empty()) reading->source_was_ahead = source_.wait_until_visible(standing.position);
  // Rows without a key can only be counted, and so it matters just which changes the view holds.
  if (table.pair->key.empty() && reading->is_exact() && reading->source_was_ahead) {
    MysqlServer server(sides_.source->endpoint());
    const BinlogPosition end = locate_end(server);
    if (source_.wait_until_visible(end)) reading->view_low = end.place;
  }
  source_.connection().query(open_view);
  reading->view_high = source_.log_end();
  return reading;
}

uint64_t RangeComparer::compare_rows(TableCase& table, const KeyRange& range,
                                     const std::function<void(Suspect)>& take) {
  constexpr size_t pile_memory = size_t{4} << 20;
  const TablePair& pair = *table.pair;
  const std::shared_ptr<Reading> reading = open_views(table, range);
  BucketSums sums(pair.cuts ? 4096 : std::clamp<size_t>(pair.estimated_rows, 4096, 1 << 18));
  uint64_t source_rows = 0;
  uint64_t rows = 0;
  bytes_read_ = 0;
  visit_rows(pair, range, [&](Side side, RowPrinter& printer, const Cell* row) {
    sums.add(side, printer.identity(row).value(), printer.digest(row).value());
    source_rows += side == Side::source ? 1 : 0;
    ++rows;
  });
  const double share = sums.share_differing();
  const uint64_t piled_bytes = (2 * bytes_read_) + (rows * (128 + (32 * pair.columns.size())));
  RowPile pile(1 + static_cast<size_t>(share * static_cast<double>(piled_bytes)) / (2 * pile_memory), pile_memory);
  if (share > 0) {
    visit_rows(pair, range, [&](Side side, RowPrinter& printer, const Cell* row) {
      const Digest identity = printer.identity(row).value();
      if (sums.suspects(identity))
        pile.add(side, {identity, printer.digest(row).value(), printer.keep(row, sides_.keeps_whole_rows)});
    });
  }
  if (!pair.transactional) reading->view_high = source_.log_end();
  source_.connection().query("COMMIT");
  target_.connection().query("COMMIT");
  pile.match([&](Mismatch mismatch) { take({std::move(mismatch), reading}); });
  return source_rows;
}

void RangeComparer::visit_rows(const TablePair& pair, const KeyRange& range, const Visit& visit) {
  for (const auto& plan : pair.sources) visit_side(pair, Side::source, plan, pair.source_rows(*plan, range), visit);
  visit_side(pair, Side::target, pair.target, pair.target_rows(range), visit);
}

void RangeComparer::visit_side(const TablePair& pair, Side side, const std::shared_ptr<const ResultPlan>& plan,
                               const std::string& rows, const Visit& visit) {
  const PieceLimit piece_limit{.weight = size_t{1} << 20, .rows = 1000};
  CopySession& session = side == Side::source ? source_ : target_;
  PlanCache<std::optional<RowPrinter>> printers;
  const auto make_printer = [&](const Table& table) {
    const bool ours = side == Side::target || sides_.replication->target->names.of(table.name) == pair.name();
    return ours ? std::optional(RowPrinter(pair, table)) : std::nullopt;
  };
  session.select(fmt::format("SELECT {} FROM {}", plan->select_list(), rows));
  for (bool more = true; more;) {
    more = piece_.fill(session, *plan, piece_limit);
    bytes_read_ += piece_.rows.size();
    pace_(piece_.count);
    batch_.clear();
    piece_.move_into(batch_, plan);
    batch_.decode();
    if (side == Side::source) mapper_->map(batch_);
    if (!batch_.rejections.empty()) throw Failure(batch_.rejections.front().failure);
    for (const Change& change : batch_.decoded.changes) {
      if (std::optional<RowPrinter>& printer = printers.get(*change.table, make_printer))
        visit(side, *printer, change.after);
    }
  }
}

}  // namespace millrace
