/* The copy of a table without a key, in one read: connectors/mysql/copy/whole_copy.cpp.
 *
 * What is delivered is the table at the stream's position. -DWITHOUT=name takes a safeguard out. */

#define WAIT_UNTIL_VISIBLE 1
#define WAIT_FOR_HORIZON 2
#define HORIZON_AFTER_VIEW 3
#define RETRY_AFTER_CHANGE 4
#define KEEPS(safeguard) (WITHOUT != safeguard)

#define TRANSACTIONS 4

/* How often the table had changed after each transaction. */
byte version[TRANSACTIONS + 1];
/* A commit is in the binlog before reads see it. */
byte logged, visible;

active proctype source() {
end:
  do
  :: d_step { logged < TRANSACTIONS; logged++; version[logged] = version[logged - 1] + 1 }
  :: d_step { logged < TRANSACTIONS; logged++; version[logged] = version[logged - 1] }
  :: d_step { visible < logged; visible++ }
  od
}

active proctype copy() {
  byte position, view, horizon;
attempt:
  position = logged;
  visible >= position || !KEEPS(WAIT_UNTIL_VISIBLE);
  horizon = logged;
  view = version[visible];
  if
  :: KEEPS(HORIZON_AFTER_VIEW) -> horizon = logged
  :: else
  fi;
  do
  :: position < horizon && KEEPS(WAIT_FOR_HORIZON) ->
    position++;
    if
    :: version[position] != version[position - 1] && KEEPS(RETRY_AFTER_CHANGE) -> goto attempt
    :: else
    fi
  :: else -> break
  od;
  assert(view == version[position])
}
