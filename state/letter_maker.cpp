#include "state/letter_maker.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/text.h"
#include "state/digest.h"
#include "state/queue_decoder.h"

namespace millrace {
namespace {

/// The part of a letter that is, or may be, SQL.
std::string statement_in(const DeadLetter& letter, const Rejection& rejection) {
  if (rejection.change) return std::string(rejection.change->sql);
  if (letter.operation == "statement" && !letter.record.empty()) return letter.record;
  return letter.operation == "event" ? letter.raw : letter.sql;
}

void withhold(DeadLetter& letter, std::string_view statement) {
  if (const size_t quoted = letter.cause.find(statement); quoted != std::string::npos) {
    letter.cause.replace(quoted, statement.size(), "(withheld)");
  }
  letter.withheld = true;
  letter.change.clear();
  letter.sql.clear();
  letter.raw.clear();
  letter.record.clear();
}

}  // namespace

bool may_hold_password(std::string_view statement) {
  static constexpr std::array<std::string_view, 9> words{
      "pass", "pwd", "identified", "authentication", "credential", "secret", "token", "crypt", "connection"};
  const std::string text = lower_case(statement);
  const auto has = [&](std::string_view word) { return text.find(word) != std::string::npos; };
  return (has("'") || has("\"") || has("0x")) && std::ranges::any_of(words, has);
}

DeadLetter LetterMaker::make(const Batch& batch, const Rejection& rejection) {
  const DeadLetter* const refused = rejection.failure.letter();
  const Run& run = batch.run_with(rejection.ordinal());
  DeadLetter letter = refused != nullptr ? *refused : describe_change(batch, rejection);
  letter.sink = sink_;
  letter.ordinal = rejection.ordinal();
  letter.commit_time = run.commit_time;
  letter.cause = rejection.failure.cause();
  if (const QueueDecoder* queue = QueueDecoder::of(run)) {
    const std::string_view bytes = batch.raw.view().substr(run.offset, run.size);
    queue->retry_if_early(bytes, rejection);
    // Many rows of one record may be refused, and their letters must not grow with its square.
    const bool first = std::exchange(kept_record_, run.first_ordinal) != run.first_ordinal;
    queue->describe(bytes, first && !letter.withheld, letter);
  } else if (run.operation != Operation::read) {
    SourcePlaces::Place place = batch.places.of(letter.ordinal);
    letter.server = std::move(place.server);
    letter.position = std::move(place.position);
  }
  if (const std::string statement = statement_in(letter, rejection); may_hold_password(statement)) {
    withhold(letter, statement);
  }
  letter.fingerprint = fingerprint_of(letter, rejection);
  return letter;
}

DeadLetter LetterMaker::describe_change(const Batch& batch, const Rejection& rejection) {
  const Run& run = batch.run_with(rejection.ordinal());
  const std::optional<Change>& change = rejection.change;
  DeadLetter letter{.table = change ? change->table->name : run.decoder->table_name(),
                    .operation = std::string(name_of(change ? change->operation : run.operation)),
                    .change = change ? spell(*change) : ""};
  if (!letter.change.empty() || QueueDecoder::of(run) != nullptr) return letter;
  // The source's bytes have the columns that a transform has hidden.
  letter.withheld = change && change->table->origin && change->table->origin->columns != change->table->columns;
  if (!letter.withheld) letter.raw = bytes_of(batch, run, rejection.ordinal());
  return letter;
}

std::string LetterMaker::fingerprint_of(const DeadLetter& letter, const Rejection& rejection) {
  std::string values;
  if (rejection.change && !letter.change.empty()) {
    // A copied row has another ordinal and time on each run.
    Change timeless = *rejection.change;
    timeless.ordinal = 0;
    timeless.commit_time = 0;
    values = spell(timeless);
  }
  return digest(fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}{0}{6}{0}{7}{0}{8}", '\0', letter.server, letter.position,
                            letter.table.database, letter.table.table, letter.operation, values, letter.sql,
                            letter.raw));
}

std::string_view LetterMaker::bytes_of(const Batch& batch, const Run& run, uint64_t ordinal) {
  const std::string_view whole = batch.raw.view().substr(run.offset, run.size);
  if (const std::pair wanted(batch.sequence, run.first_ordinal); split_run_ != wanted) {
    pieces_ = run.decoder->split(run, whole);
    split_run_ = wanted;
  }
  return pieces_.size() == run.count ? pieces_[run.skip + (ordinal - run.first_ordinal)] : whole;
}

std::string LetterMaker::spell(const Change& change) {
  Buffer record;
  try {
    encoder_->encode(change, 0, record);
  } catch (const Failure& failure) {
    if (!failure.rejects_a_change()) throw;
    return {};
  }
  return std::string(record.view());
}

}  // namespace millrace
