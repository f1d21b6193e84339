/* The copy of a keyed table, merged with the binlog: connectors/mysql/copy/chunked_copy.cpp.
 *
 * After every step of the merge, the sink equals the source at the stream's position, for the keys copied so far.
 * So the sink may commit anywhere, and a restart is the same as discarding the chunks under way.
 *
 * -DWITHOUT=name takes a safeguard out. */

#define WAIT_UNTIL_VISIBLE 1
#define WAIT_FOR_HORIZON 2
#define FOLD_RECENT_CHANGES 3
#define FOLD_REMOVALS 4
#define FORGET_ONLY_OLDER 5
#define DROP_UNCOPIED 6
#define SPLIT_CROSSINGS 7
#define DISCARD_AT_CASCADE 8
#define HOLD_STREAM_IN_DELIVERY 9
#define KEEPS(safeguard) (WITHOUT != safeguard)

#define KEYS 3
#define NONE KEYS
/* The first chunk ends before this key, and is delivered in a piece for each key. */
#define BORDER 2
#ifndef TRANSACTIONS
#define TRANSACTIONS 2
#endif

/* A row is the number of the transaction that wrote it, plus one; 0 is no row. */
typedef Rows { byte at[KEYS] }
/* A change has a key before, after, or both. A cascade removes its row and logs no image. */
typedef Change { byte old_key; byte new_key; bool unlogged }

Rows history[TRANSACTIONS + 1];
Change binlog[TRANSACTIONS + 1];
/* A commit is in the binlog before reads see it. */
byte logged, visible;

mtype = { idle, asked, allowed, selected, ready, delivering };
typedef Chunk { mtype phase = idle; byte since; byte log_end; Rows rows }
Chunk chunks[2];

byte position, frontier;
Rows sink, recent;
/* The position of each key's last change, or 0. */
byte changed_at[KEYS];

#define HEAD frontier / BORDER
#define copied(key) (key < frontier)
#define under_way (chunks[0].phase != idle || chunks[1].phase != idle)

/* A d_step must not end in a loop, hence each `skip`. */
hidden byte k;

inline clear_chunk(c) {
  chunks[c].phase = idle; chunks[c].since = 0; chunks[c].log_end = 0;
  for (k : 0 .. KEYS - 1) { chunks[c].rows.at[k] = 0 }
}

inline forget_up_to(bound) {
  for (k : 0 .. KEYS - 1) {
    if
    :: changed_at[k] <= bound -> changed_at[k] = 0; recent.at[k] = 0
    :: else
    fi
  }
}

inline discard_chunks() {
  clear_chunk(0); clear_chunk(1); forget_up_to(position); skip
}

inline check_sink() {
  for (k : 0 .. KEYS - 1) { assert(sink.at[k] == (copied(k) -> history[position].at[k] : 0)) };
  skip
}

inline note(key, row) {
  if
  :: key != NONE && !copied(key) && under_way -> changed_at[key] = position; recent.at[key] = row
  :: else
  fi
}

inline pick(key) {
  if
  :: key = 0
  :: key = 1
  :: key = 2
  :: key = NONE
  fi
}

proctype source() {
  byte before, after;
  bool cascade;
end:
  do
  :: atomic {
      logged < TRANSACTIONS;
      pick(before); pick(after);
      if
      :: before != NONE && after == NONE -> cascade = true
      :: true
      fi;
      if
      :: (before == NONE || history[logged].at[before] != 0) &&
         (after == NONE || after == before || history[logged].at[after] == 0) ->
        d_step {
          for (k : 0 .. KEYS - 1) {
            history[logged + 1].at[k] = (k == after -> logged + 2 : (k == before -> 0 : history[logged].at[k]))
          }
          logged++;
          binlog[logged].old_key = before; binlog[logged].new_key = after; binlog[logged].unlogged = cascade
        }
      :: else
      fi;
      before = 0; after = 0; cascade = false
    }
  :: d_step { visible < logged; visible++ }
  od
}

/* KeyedReads::read */
proctype shard_reader(bit c) {
end:
  do
  :: d_step {
      chunks[c].phase == asked && (visible >= chunks[c].since || !KEEPS(WAIT_UNTIL_VISIBLE));
      chunks[c].phase = allowed
    }
  :: d_step {
      chunks[c].phase == allowed;
      for (k : (c == 0 -> frontier : BORDER) .. (c == 0 -> BORDER : KEYS) - 1) {
        chunks[c].rows.at[k] = history[visible].at[k]
      }
      chunks[c].phase = selected
    }
  :: d_step { chunks[c].phase == selected; chunks[c].log_end = logged; chunks[c].phase = ready }
  od
}

/* ChunkedCopy::sift and note_cascade */
inline follow_change(before, after, cascade) {
  if
  :: cascade ->
    /* The target's own foreign key repeats it. */
    sink.at[before] = 0;
    if
    :: KEEPS(DISCARD_AT_CASCADE) -> discard_chunks()
    :: else
    fi
  :: else ->
    if
    :: chunks[HEAD].phase == delivering && after < (frontier < BORDER -> BORDER : KEYS) && !copied(after)
      /* The chunk has taken its changes already. */
    :: else ->
      if
      :: KEEPS(FOLD_REMOVALS) -> note(before, 0)
      :: else
      fi;
      note(after, position + 1)
    fi;
    whole = !KEEPS(DROP_UNCOPIED) || (!KEEPS(SPLIT_CROSSINGS) && (copied(before) || copied(after)));
    if
    :: before != NONE && (copied(before) || whole) ->
      assert(sink.at[before] == history[position - 1].at[before]);
      sink.at[before] = 0
    :: else
    fi;
    if
    :: after != NONE && (copied(after) || whole) ->
      assert(sink.at[after] == 0);
      sink.at[after] = position + 1
    :: else
    fi;
    whole = false
  fi
}

active proctype merge() {
  bool whole, restarted;
  atomic {
    history[0].at[0] = 1; history[0].at[1] = 1; history[0].at[2] = 1;
    run source(); run shard_reader(0); run shard_reader(1)
  }
  do
  /* start_chunk: in key order */
  :: d_step {
      frontier < BORDER && chunks[0].phase == idle;
      chunks[0].since = position; chunks[0].phase = asked
    }
  :: d_step {
      frontier < KEYS && chunks[1].phase == idle && (frontier >= BORDER || chunks[0].phase != idle);
      chunks[1].since = position; chunks[1].phase = asked
    }
  :: d_step {
      position < logged && (chunks[HEAD].phase != delivering || !KEEPS(HOLD_STREAM_IN_DELIVERY));
      position++;
      follow_change(binlog[position].old_key, binlog[position].new_key, binlog[position].unlogged);
      check_sink()
    }
  /* receive_head and begin_delivery */
  :: d_step {
      chunks[HEAD].phase == ready && (position >= chunks[HEAD].log_end || !KEEPS(WAIT_FOR_HORIZON));
      if
      :: KEEPS(FORGET_ONLY_OLDER) -> forget_up_to(chunks[HEAD].since)
      :: else -> forget_up_to(chunks[HEAD].log_end)
      fi;
      chunks[HEAD].phase = delivering
    }
  /* deliver_piece */
  :: d_step {
      chunks[HEAD].phase == delivering;
      assert(sink.at[frontier] == 0);
      sink.at[frontier] =
        (changed_at[frontier] != 0 && KEEPS(FOLD_RECENT_CHANGES) -> recent.at[frontier] : chunks[HEAD].rows.at[frontier]);
      if
      :: frontier + 1 == BORDER || frontier + 1 == KEYS -> clear_chunk(HEAD)
      :: else
      fi;
      frontier++;
      check_sink()
    }
  /* A restart, DDL, or a chunk that was cut short. */
  :: d_step { !restarted && under_way; restarted = true; discard_chunks() }
  /* To be stuck anywhere else is an error. */
  :: frontier == KEYS && position == TRANSACTIONS -> break
  od
}
