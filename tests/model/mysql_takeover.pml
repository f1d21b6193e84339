/* Takeover of a MySQL target: TargetMarks::take_over and update_fenced, in connectors/mysql/target/target_marks.cpp. */

#define CHECK_FENCE 1
#define READ_MARK_AFTER_FENCE 2
#define MARK_WITH_ROWS 3
#define END_OLD_SESSIONS 4
#define YIELD_BEFORE_ENDING_SESSIONS 5
#define YIELD_UNDER_LOCK 6
#define REMEMBER_UNANSWERED_FENCE 7

#include "owners.inc"

byte fence;
/* Who holds the named locks of the session for definitions and of the one for rows, and the lock on the mark's row. */
byte schema_slot = NOBODY, rows_slot = NOBODY, row_lock = NOBODY;

/* The server rolls back what they had open. */
inline end_sessions(owner) {
  row_lock = (row_lock == owner -> NOBODY : row_lock);
  schema_slot = (schema_slot == owner -> NOBODY : schema_slot);
  rows_slot = (rows_slot == owner -> NOBODY : rows_slot)
}

/* A wait times out. That is left out where another attempt could not help, so that spin sees the owner stuck. */
inline acquire(lock) {
  if
  :: atomic { lock == NOBODY -> lock = me }
  :: lock != NOBODY && KEEPS(END_OLD_SESSIONS) -> goto retry
  fi
}

active [2] proctype owner() {
  bit me = _pid;
  byte held, own_fence, position, attempts;
  bool stale;
  goto attempt;
retry:
  atomic { end_sessions(me); own_fence = 0; position = 0 }
attempt:
  atomic {
    attempts++;
    stale = must_yield;
    position = mark;
    if
    :: attempts > ATTEMPTS -> goto done
    :: attempts <= ATTEMPTS && held > 0 && fence > held && KEEPS(YIELD_BEFORE_ENDING_SESSIONS) -> yield(); goto done
    :: else
    fi
  }
  d_step {
    assert(!stale);
    if
    :: KEEPS(END_OLD_SESSIONS) -> end_sessions(other)
    :: else
    fi
  }
  acquire(schema_slot);
  acquire(row_lock);
  atomic {
    if
    :: schema_slot != me -> goto retry
    :: schema_slot == me && held > 0 && fence > held && KEEPS(YIELD_UNDER_LOCK) -> yield(); goto done
    :: else
    fi;
    assert(!must_yield);
    own_fence = fence + 1;
    in_doubt[me] = true;
    held = (KEEPS(REMEMBER_UNANSWERED_FENCE) -> own_fence : held);
    position = (KEEPS(READ_MARK_AFTER_FENCE) -> mark : position)
  }
  if
  :: d_step { schema_slot == me; fence++; row_lock = NOBODY; in_doubt[me] = false; has_claimed[me] = true }
  :: goto retry
  fi;
  if
  :: held = own_fence
  :: goto retry
  fi;
  acquire(rows_slot);
  do
  :: position == CHANGES -> break
  :: position < CHANGES ->
    acquire(row_lock);
    if
    :: rows_slot == me && (fence == own_fence || !KEEPS(CHECK_FENCE))
    :: goto retry
    :: me == 0 -> goto frozen
    fi;
    if
    :: d_step {
        rows_slot == me;
        position++;
        deliver(position);
        mark = (KEEPS(MARK_WITH_ROWS) -> position : position - 1);
        row_lock = NOBODY
      }
    :: goto retry
    fi
  od;
done:
  atomic { end_sessions(me); held = 0; own_fence = 0; position = 0; attempts = 0; stale = false }
frozen:
  skip
}
