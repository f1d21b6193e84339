#include "state/delivery.h"

#include <random>
#include <thread>

#include "codecs/formats/format.h"
#include "state/letter_format.h"
#include "state/letter_pieces.h"
#include "state/sifting_mapper.h"
#include "tests/unit/state/fakes.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

/// What outlasts a writer.
struct Target {
  Mark mark;
  std::string rows;
  std::optional<std::chrono::milliseconds> longest_transaction;
  std::function<void()> before_commit = [] {};
  bool keeps_letters = false;
  std::vector<std::string> letters;
};

/// Takes rows of ByteRows, but none that holds 9.
class FakeWriter final : public SinkWriter {
 public:
  FakeWriter(Target& target, SinkRequest request) : target_(&target), request_(std::move(request)) {}

  [[nodiscard]] const Mark& resume_mark() const override { return target_->mark; }
  void write(const Batch& batch) override {
    for (const Change& change : batch.decoded.changes) {
      if (change.after->float64 < 9) {
        open_ += static_cast<char>('0' + change.after->float64);
      } else {
        request_.reject(Failure(Fault::blocked, "too large").blaming(change.ordinal));
      }
    }
  }
  void commit(MarkUpdate& update, bool /*last*/) override {
    target_->before_commit();
    for (std::string& letter : request_.take_letters(update.head.next_ordinal, update.entries)) {
      target_->letters.push_back(std::move(letter));
    }
    target_->rows += std::exchange(open_, {});
    target_->mark.apply(update);
  }
  [[nodiscard]] std::optional<std::chrono::milliseconds> longest_transaction() const override {
    return target_->longest_transaction;
  }

 private:
  Target* target_;
  SinkRequest request_;
  std::string open_;
};

class JsonMapper final : public Mapper {
 public:
  void map(Batch& batch) override { encoder_->encode_lines(batch.decoded.changes, batch.encoded); }

 private:
  std::unique_ptr<RecordEncoder> encoder_ = make_encoder(Format::change_json, Metadata::in_value);
};

class FakeSink final : public Sink {
 public:
  explicit FakeSink(Target& target) : target_(&target) {}

  [[nodiscard]] std::string destination() const override { return "fake"; }
  void check(const SinkRequest& /*request*/, std::span<const TablePtr> /*tables*/, Report& /*report*/) const override {}
  [[nodiscard]] bool keeps_letters() const override { return target_->keeps_letters; }
  [[nodiscard]] std::unique_ptr<Mapper> make_mapper() const override { return std::make_unique<JsonMapper>(); }
  [[nodiscard]] std::unique_ptr<SinkWriter> open(const SinkRequest& request) const override {
    return std::make_unique<FakeWriter>(*target_, request);
  }

 private:
  Target* target_;
};

class DeliveryTest : public testing::Test {
 public:
  Delivery open(bool keep_rejected = false) { return {sink, request, status, {scratch.path(), keep_rejected}}; }

  [[nodiscard]] Batch mapped(std::string_view bytes, uint64_t first_ordinal = 1, uint32_t skip = 0) const {
    Batch batch = rows.batch(bytes, first_ordinal, skip);
    SiftingMapper(sink.make_mapper()).map(batch);
    return batch;
  }

  [[nodiscard]] std::vector<std::string> letters() const {
    std::vector<std::string> lines;
    LetterFile::read_all(scratch.path(), [&](std::string_view line) { lines.emplace_back(line); });
    return lines;
  }

  /// Delivers `batch` in a new run, or orders a skip of what stops it. Returns whether it was delivered.
  bool deliver_or_skip(const Batch& batch) {
    try {
      Delivery delivery = open();
      delivery.write(batch);
      delivery.commit(true);
      return true;
    } catch (const Failure& failure) {
      order_skip(failure.letter()->fingerprint, target.mark);
      return false;
    }
  }

  ScratchFolder scratch;
  Target target{.mark = {{.epoch = 1}}};
  FakeSink sink{target};
  SinkRequest request{.lane = "fake"};
  LaneStatus status;
  ByteRows rows;
};

TEST_F(DeliveryTest, TheEpochRisesUnlessThisProcessHoldsIt) {
  EXPECT_EQ(open().start().head.epoch, 2);
  request.held_epoch = 1;
  EXPECT_EQ(open().start().head.epoch, 1);
}

TEST_F(DeliveryTest, CommitsOnlyBetweenTransactionsUnlessOverdue) {
  Delivery delivery = open();
  Batch part = mapped("12");
  part.progress.between_transactions = false;
  delivery.write(part);
  const auto later = Delivery::Clock::now() + 2h;
  EXPECT_FALSE(delivery.can_commit(later) || delivery.can_close());
  target.longest_transaction = 1h;
  EXPECT_TRUE(delivery.can_commit(later));
  EXPECT_FALSE(delivery.can_commit(Delivery::Clock::now()));
  delivery.write(mapped("3", 3));
  EXPECT_TRUE(delivery.can_commit(Delivery::Clock::now()));
  EXPECT_EQ(status.read().committed.total_changes(), 0);
  EXPECT_EQ(delivery.commit(false).head.next_ordinal, 4);
  EXPECT_EQ(target.rows, "123");
  EXPECT_EQ(status.read().committed.total_changes(), 3);
}

TEST_F(DeliveryTest, SlowCommitsAreSpacedOutOnlyInABacklog) {
  target.longest_transaction = 80min;
  target.before_commit = [] { std::this_thread::sleep_for(10ms); };
  Delivery delivery = open();
  Batch behind = mapped("1");
  behind.progress.source_time = 1;
  const auto before = Delivery::Clock::now();
  delivery.write(behind);
  EXPECT_TRUE(delivery.can_commit(Delivery::Clock::now()));
  delivery.commit(false);
  delivery.write(behind);
  EXPECT_FALSE(delivery.can_commit(before + 80ms));
  EXPECT_TRUE(delivery.can_commit(Delivery::Clock::now() + 10min));
  EXPECT_TRUE(delivery.can_close());

  target.longest_transaction = 16ms;
  EXPECT_TRUE(delivery.can_commit(Delivery::Clock::now() + 2ms));
  target.longest_transaction = std::nullopt;
  EXPECT_TRUE(delivery.can_commit(before));
  target.longest_transaction = 80min;
  delivery.write(mapped("2", 2));
  EXPECT_TRUE(delivery.can_commit(before));
}

TEST_F(DeliveryTest, AnIdleSourceCausesNoCommit) {
  Delivery delivery = open();
  const Batch idle{.progress = {.position = "p"}};
  delivery.write(idle);
  EXPECT_TRUE(delivery.uncommitted());
  delivery.commit(false);
  delivery.write(idle);
  EXPECT_FALSE(delivery.uncommitted());
}

TEST_F(DeliveryTest, ARetryDoesNotPassForHavingCaughtUp) {
  const auto an_hour_ago = (std::chrono::system_clock::now().time_since_epoch() - 1h) / 1us;
  for (const int64_t source_time : {an_hour_ago, int64_t{0}}) {
    Delivery delivery = open();
    delivery.write({.progress = {.position = "p", .source_time = source_time}});
    delivery.commit(false);
    EXPECT_GE(status.read().lag_seconds(Delivery::Clock::now()), 3599);
  }
}

TEST_F(DeliveryTest, TellsTheStoreOnceWhatOnlyTheSinkKnew) {
  target.mark.entries = {{"newer", "1"}};
  request.stored.entries = {{"older", "0"}};
  Delivery delivery = open();
  delivery.write({.progress = {.entries = {{"newest", "2"}}}});
  EXPECT_EQ(delivery.commit(false).entries, (EntryChanges{{"older", std::nullopt}, {"newer", "1"}, {"newest", "2"}}));
  EXPECT_TRUE(delivery.commit(false).entries.empty());
}

TEST_F(DeliveryTest, ARejectionAtAnyStageStopsByDefault) {
  EXPECT_THAT([&] { open().write(mapped("1!")); }, fails_with(Fault::blocked, "at log.1:4: undecodable"));
  EXPECT_THAT([&] { open().write(mapped("1n")); }, fails_with(Fault::blocked, "NaN"));
  EXPECT_THAT([&] { open().write(mapped("19")); }, fails_with(Fault::blocked, "too large"));
  EXPECT_TRUE(letters().empty());
}

TEST_F(DeliveryTest, LettersOfEveryStageAreStoredBeforeTheSinkCommits) {
  target.before_commit = [&] {
    EXPECT_THAT(letters(), ElementsAre(HasSubstr(R"("raw":"bg==","change":null)"), HasSubstr(R"("raw":"IQ==")"),
                                       HasSubstr(R"("after":{"v":9)")));
  };
  Delivery delivery = open(true);
  delivery.write(mapped("!n1n2!394", 10, 2));
  delivery.commit(false);
  EXPECT_EQ(target.rows, "1234");
  EXPECT_EQ(status.read().committed.dead_letters, 3);
  EXPECT_EQ(status.read().committed.total_changes(), 4);
}

TEST_F(DeliveryTest, EachLetterIsKeptOnceThroughCrashesBeforeCommits) {
  const std::string log = "1!2!!3n4!5n!678!";
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  target.before_commit = [&] {
    if (random() % 2 == 0) throw Failure(Fault::transient, "crash");
  };
  while (target.mark.head.next_ordinal <= log.size()) {
    const uint64_t next = target.mark.head.next_ordinal;
    Delivery delivery = open(true);
    delivery.write(mapped(log.substr(next - 1, 1 + (random() % 4)), next));
    try {
      delivery.commit(false);
    } catch (const Failure&) {
      EXPECT_EQ(target.mark.head.next_ordinal, next);
    }
  }
  std::vector<uint64_t> ordinals;
  for (const std::string& letter : letters()) ordinals.push_back(ordinal_of_letter(letter).value_or(0));
  EXPECT_THAT(ordinals, ElementsAre(2, 4, 5, 7, 9, 11, 12, 16));
  EXPECT_EQ(target.rows, "12345678");
}

TEST_F(DeliveryTest, AnOrderIsSpentOnlyWhenTheSinkCommits) {
  EXPECT_FALSE(deliver_or_skip(mapped("!1!")));
  EXPECT_FALSE(deliver_or_skip(mapped("!1!")));
  EXPECT_TRUE(deliver_or_skip(mapped("!1!")));
  EXPECT_FALSE(deliver_or_skip(mapped("!", 4)));
  EXPECT_EQ(letters().size(), 2);
}

TEST_F(DeliveryTest, ASinkThatKeepsLettersGetsThemWithTheMark) {
  target.keeps_letters = true;
  EXPECT_FALSE(deliver_or_skip(mapped("!1!")));
  EXPECT_FALSE(deliver_or_skip(mapped("!1!")));
  EXPECT_TRUE(target.letters.empty());
  EXPECT_TRUE(deliver_or_skip(mapped("!1!")));
  EXPECT_EQ(target.letters.size(), 2);
  EXPECT_TRUE(target.mark.entries.empty());
  EXPECT_TRUE(letters().empty());
}

TEST(LetterPieces, ALetterThatLacksAPieceIsPassedOver) {
  std::vector<std::string> letters;
  LetterJoiner joiner([&](std::string_view letter) { letters.emplace_back(letter); });
  const std::string large(200'000, 'x');
  for (const size_t lost : {0U, 1U, 3U, 4U}) {
    for_each_piece(large, [&](size_t index, std::string_view piece) {
      if (index != lost) joiner.add(index, piece);
    });
    joiner.add(0, "small\n");
  }
  EXPECT_THAT(letters, ElementsAre("small", "small", "small", large, "small"));
}

TEST_F(DeliveryTest, AnOrderFollowsItsChangeToAnotherOrdinalButNotToAnotherPlace) {
  EXPECT_FALSE(deliver_or_skip(mapped("9")));
  for (const auto& [server, offset] : {std::pair("other", 4U), std::pair("server", 5U)}) {
    Batch elsewhere = mapped("9");
    elsewhere.places.add(1, server, "log.1", offset);
    EXPECT_THAT([&] { open().write(elsewhere); }, fails_with(Fault::blocked, "too large"));
  }
  EXPECT_TRUE(deliver_or_skip(mapped("129")));
}

}  // namespace
}  // namespace millrace
