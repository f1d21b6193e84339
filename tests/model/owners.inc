/* What both models of takeover share: two processes run one job, and either may lose a connection or a reply.
 * Spin runs their steps in every order, which covers a process that is frozen and wakes at any step.
 *
 * 1. Each change reaches the sink once, in order.
 * 2. An owner that has been succeeded does not take the lane back, and a later attempt of it leaves its successor
 *    alone. The exception is an owner whose last claim was cut short; it may win once more, and 1 still holds.
 * 3. No process yields unless the other has claimed the lane, and never both.
 * 4. An owner that never wakes, with all its locks, holds nobody up: to wait for ever is an error.
 *
 * -DWITHOUT=name takes a safeguard out. */

#define KEEPS(safeguard) (WITHOUT != safeguard)

#define CHANGES 3
#define ATTEMPTS 3
#define NOBODY 2
#define other (1 - me)

/* The changes that the sink has, and those that its mark counts. */
byte delivered, mark;

/* These only serve the assertions. */
bool has_claimed[2], has_delivered[2], succeeded[2], yielded[2];
/* It remembers a claim that was never committed. Its successor may get the same number, which it takes for its own. */
bool in_doubt[2];

#define must_yield (succeeded[me] && !in_doubt[me])

inline deliver(change) {
  assert(change == delivered + 1);
  delivered++;
  has_delivered[me] = true;
  succeeded[me] = false;
  succeeded[other] = has_delivered[other]
}

inline yield() {
  assert(has_claimed[other] && !yielded[other]);
  yielded[me] = true
}
