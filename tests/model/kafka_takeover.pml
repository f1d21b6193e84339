/* Takeover of a Kafka sink: connectors/kafka/kafka_writer.cpp, with the epoch that state/delivery.cpp chooses. */

#define TRANSACTIONAL_ID 1
#define READ_MARK_AFTER_FENCE 2
#define MARK_WITH_RECORDS 3
#define YIELD_BEFORE_FENCING 4
#define YIELD_AFTER_FENCING 5
#define REMEMBER_UNANSWERED_EPOCH 6

#include "owners.inc"

/* Of the mark in the topic. */
byte epoch;
/* The last to initialise the transactional id. The broker aborts and refuses the other's transactions. */
byte producer = NOBODY;

inline commit(changes) {
  atomic {
    in_doubt[me] = in_doubt[me] || own_epoch > held;
    held = (KEEPS(REMEMBER_UNANSWERED_EPOCH) -> own_epoch : held)
  }
  if
  :: d_step {
      producer == me || !KEEPS(TRANSACTIONAL_ID);
      epoch = own_epoch;
      in_doubt[me] = false;
      has_claimed[me] = true;
      if
      :: changes > 0 ->
        position++;
        deliver(position);
        mark = (KEEPS(MARK_WITH_RECORDS) -> position : position - 1)
      :: else
      fi
    }
  /* look_for_successor */
  :: atomic { producer != me && epoch > seen_epoch -> yield(); goto done }
  :: goto attempt
  fi;
  if
  :: atomic { held = own_epoch; seen_epoch = own_epoch }
  :: goto attempt
  fi
}

active [2] proctype owner() {
  bit me = _pid;
  /* SinkRequest's held_fence and held_epoch. */
  byte held, stored_epoch;
  byte own_epoch, seen_epoch, position, attempts;
  bool stale;
attempt:
  atomic {
    attempts++;
    stale = must_yield;
    position = mark; own_epoch = 0; seen_epoch = 0;
    if
    :: attempts > ATTEMPTS -> goto done
    :: attempts <= ATTEMPTS && held > 0 && epoch > held && KEEPS(YIELD_BEFORE_FENCING) -> yield(); goto done
    :: else
    fi
  }
  d_step { assert(!stale); producer = me }
  atomic {
    if
    :: held > 0 && epoch > held && KEEPS(YIELD_AFTER_FENCING) -> yield(); goto done
    :: else
    fi;
    assert(!must_yield);
    own_epoch = epoch; seen_epoch = epoch;
    position = (KEEPS(READ_MARK_AFTER_FENCE) -> mark : position)
  }
  /* claim */
  if
  :: held == 0 && own_epoch > 0 -> own_epoch++; commit(0)
  :: else
  fi;
  own_epoch = (stored_epoch != 0 && own_epoch == stored_epoch -> own_epoch : own_epoch + 1);
  do
  :: position == CHANGES -> break
  :: position < CHANGES -> commit(1); stored_epoch = own_epoch
  od;
done:
  atomic { held = 0; stored_epoch = 0; own_epoch = 0; seen_epoch = 0; position = 0; attempts = 0; stale = false }
}
