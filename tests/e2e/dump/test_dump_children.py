"""What parents say of their children is counted once, and only where it is missing."""

import signal

import pytest

import logs
from harness import Profile
from logs import CHILD_END, CHILDREN_TIME, MS


@pytest.fixture
def log():
    return logs.Log()


@pytest.fixture
def saved(log, tmp_path):
    return lambda: Profile(log.save(tmp_path / "log"))


def process(log, pid, parent_pid, ms, start_ms=0):
    stream = log.process(pid=pid, parent_pid=parent_pid, start_at=start_ms * MS)
    stream.sample("main", ms).charge([ms])
    stream.add(CHILDREN_TIME, stream.now, ms * MS, 0, 0)
    return stream


def reap(parent, own_ms, children_ms, *ends):
    parent.now = 1000 * MS
    for pid, status, ms in ends:
        parent.add(CHILD_END, parent.now, pid, status, ms * MS, 1)
    parent.add(CHILDREN_TIME, parent.now, own_ms * MS, children_ms * MS, children_ms * MS)


def test_a_child_with_another_pid_in_its_namespace_is_not_missed(log, saved):
    parent = process(log, 100, 99, 10)
    process(log, 1, 0, 50, start_ms=1)
    reap(parent, 10, 50, (101, 0, 50))
    assert saved().info()["cpu_ns"] == 60 * MS


def test_a_debugger_that_hears_of_threads_and_grandchildren_adds_nothing(log, saved):
    debugger = process(log, 100, 99, 10)
    parent = process(log, 101, 100, 20, start_ms=1)
    process(log, 102, 101, 30, start_ms=2).crash()
    parent.add(CHILD_END, 900 * MS, 102, signal.SIGSEGV.value, 40 * MS, 1)
    parent.add(CHILDREN_TIME, 900 * MS, 20 * MS, 40 * MS, 40 * MS)
    debugger.add(CHILD_END, 899 * MS, 102, signal.SIGSEGV.value, 40 * MS, 1)
    reap(debugger, 10, 60, (103, 0, 55), (101, 0, 60))
    assert saved().info()["cpu_ns"] == 70 * MS


def test_a_program_that_exec_started_and_that_left_no_record_is_counted(log, saved):
    parent = process(log, 100, 99, 10)
    process(log, 101, 100, 20, start_ms=1).end(logs.BY_EXEC)
    reap(parent, 10, 90, (101, 0, 90))
    assert saved().info()["not_sampled_ns"] == 70 * MS


def test_a_child_that_is_older_than_its_parents_record_counts_once(log, saved):
    process(log, 99, 98, 1)
    process(log, 101, 100, 50, start_ms=1)
    reap(process(log, 100, 99, 10, start_ms=2), 10, 50, (101, 0, 50))
    assert saved().info()["cpu_ns"] == 61 * MS


def test_an_orphan_keeps_its_unrecorded_children(log, saved):
    process(log, 100, 99, 10)
    reap(process(log, 101, 1, 5, start_ms=1), 5, 50, (102, 0, 50))
    assert saved().info()["cpu_ns"] == 65 * MS


def test_a_killed_child_is_not_hidden_by_a_grandchild_that_wrote_at_the_last_moment(log, saved):
    parent = process(log, 100, 99, 10)
    process(log, 102, 101, 30, start_ms=1).crash()
    reap(parent, 10, 31, (101, signal.SIGKILL.value, 31))
    info = saved().info()
    assert info["cpu_ns"] == 41 * MS and "1 was killed by a signal" in " ".join(info["notes"])


@pytest.mark.parametrize("ends", [[(101, 0, 7)], []], ids=["listed", "only in the sum"])
def test_time_after_the_last_look_from_outside_is_counted(log, saved, ends):
    parent = process(log, 100, 99, 10)
    process(log, 101, 100, 5, start_ms=1).add(logs.PROPERTY, "recorded_from", "outside")
    reap(parent, 10, 7, *ends)
    assert saved().info()["cpu_ns"] == 17 * MS
