"""The oracle passes a true history and no damaged one; the planted faults still fit the sources."""

import itertools

import pytest

from chaos.ledger import Ledger, Version
from chaos.oracle import Commit, Record, check_commits, check_records
from chaos.planted_faults import PLANTED_FAULTS
from rig.tools import ROOT

# Each change is a key before and a key after. The row 3 comes and goes without a trace in the last state.
TRANSACTIONS = [[(None, 1), (None, 2)], [(1, 1), (2, 2)], [(None, 3)], [(3, None)], [(1, 4), (2, None)], [(4, 4)]]


@pytest.fixture
def history():
    """A ledger, its records, and a target's rows for each transaction."""
    ledger, rows, records, commits = Ledger(), {}, [], []
    for transaction in TRANSACTIONS:
        events = []
        for before, after in transaction:
            old, new = rows.pop(before, None), after and Version("t", after, ledger.take_stamps())
            rows |= {after: new} if new else {}
            events += [(version, version is new) for version in (old, new) if version]
            images = (version and {"id": version.key, "stamp": version.stamp} for version in (old, new))
            records.append(Record("update" if old and new else "insert" if new else "delete", "t", *images))
        ledger.commit(version for version, _ in events)
        commits.append([("t", version.stamp, came) for version, came in events])
    return ledger, records, commits


def test_any_record_that_is_lost_doubled_or_moved_is_noticed(history):
    ledger, records, _ = history
    assert check_records([ledger], records, copies=False)[0] == len(records)
    damaged = [records[:4] + records[6:]]
    for one, other in itertools.product(range(len(records)), repeat=2):
        rest = records[:one] + records[one + 1 :]
        damaged += [rest, [*records[:other], records[one], *records[other:]]]
        damaged += [[*rest[:other], records[one], *rest[other:]]] if one != other else []
    for each in damaged:
        with pytest.raises(AssertionError):
            check_records([ledger], each, copies=False)


def test_a_copy_may_start_late_but_may_not_give_a_stale_row(history):
    ledger, records, _ = history
    first, second, old_first = (Record("read", "t", None, records[n].after) for n in (2, 3, 0))
    check_records([ledger], [first, second, *records[4:]], copies=True)
    for damaged in ([old_first, second, records[2], *records[4:]], [second, *records[4:]], [first, first, second]):
        with pytest.raises(AssertionError):
            check_records([ledger], damaged, copies=True)


def test_a_target_may_join_transactions_but_not_part_or_reorder_them(history):
    ledger, _, commits = history
    joined = [commits[0], commits[1] + commits[4], commits[5]]
    parted = [commits[0], commits[1][:2], commits[1][2:], *commits[2:]]
    reordered = [commits[0], commits[2], commits[1], *commits[3:]]
    for whole in (commits, joined):
        check_commits([ledger], map(Commit, whole), copies=False)
    for damaged in (parted, reordered, commits[:-1], [commits[0], *commits]):
        with pytest.raises(AssertionError):
            check_commits([ledger], map(Commit, damaged), copies=False)


@pytest.mark.parametrize("name", PLANTED_FAULTS)
def test_a_planted_fault_has_its_place_and_its_test(name):
    fault = PLANTED_FAULTS[name]
    file, _, test = fault.test.partition("[")[0].partition("::")
    assert (ROOT / fault.file).read_text().count(fault.right) == 1
    assert f"def {test}(" in (ROOT / "tests/e2e" / file).read_text()
