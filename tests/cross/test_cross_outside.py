"""32-bit programs, recorded from outside by the deputy of a 64-bit prof-run."""

import os
import shutil
import signal

import pytest

from attaching import about, attached, children_of, ready, record_rest
from harness import (BUILD, DUMP, PROGRAMS, RUN, Profile, compile_program, paths_to, run,
                     sampled_time, succeed, time_in, whole_share)
from machines import MACHINES, PROGRAMS as OWN_PROGRAMS
from users import ORDINARY, open_folder, wait_until

pytestmark = pytest.mark.needs("x86-64", "perf-events", "tracing")
WORK = PROGRAMS / "outside_work.c"


@pytest.fixture(scope="module")
def folder():
    with open_folder() as folder:
        MACHINES["i386"].compile(WORK, folder / "static-32", "-static")
        MACHINES["i386"].compile(WORK, folder / "dynamic-32")
        compile_program(WORK, folder / "static-64", "-static")
        for tool in RUN, DUMP, BUILD / "outside-rec":
            shutil.copy(tool, folder)
        yield folder


def test_an_ordinary_user_attaches(folder):
    log = folder / "user.prof"
    with ready(folder / "dynamic-32", "kernel=0.1", "ready", "thread=0.3", "child=0.3",
               **ORDINARY) as target:
        stacks = record_rest(target, log, tool=folder / "prof-run", **ORDINARY).stacks()
    assert [time_in(stacks, name) for name in ("in_thread", "in_child")] == [about(0.3, 0.5)] * 2
    assert time_in(stacks) == about(0.6, 0.1) and whole_share(stacks) > 0.95


def test_a_static_command_has_whole_stacks(folder, log):
    result = run([RUN, "-q", "-o", log, folder / "static-32", "burn=0.3"])
    assert (result.returncode, result.stderr) == (0, "")
    assert paths_to(Profile(log).stacks(), "burn") == {"main;take_step;burn"}
    assert time_in(Profile(log).stacks()) == about(0.3, 0.1)


@pytest.mark.parametrize("is_attached", [False, True], ids=["command", "pid"])
def test_no_time_counts_twice_when_the_architecture_changes(folder, log, is_attached):
    words = [folder / "static-64", "ready", "burn=0.3", "exec", folder / "static-32", "thread=0.3",
             "exec", folder / "dynamic-32", "deep=0.3", "exec", folder / "static-64", "child=0.3"]
    if is_attached:
        with ready(*words) as target:
            record_rest(target, log)
    else:
        succeed([RUN, "-o", log, *words], input="\n")
    stacks = Profile(log).stacks()
    assert [time_in(stacks, name) for name in ("in_thread", "descend", "in_child")] \
        == [about(0.3, 0.6)] * 3
    assert (time_in(stacks), Profile(log).info()["processes"]) == (about(1.2, 0.1), 2)


def test_no_stop_follows_a_process_into_a_32_bit_program(folder, log):
    for _ in range(4):
        succeed([RUN, "-o", log, "--clock=timer", "--hz=2000", folder / "static-64", "burn=0.15",
                 "exec", folder / "static-32", "fill-read=0"])


def test_a_toggle_pauses_it(folder, log):
    with ready(folder / "static-32", "ready", "thread=0.2", "ready", "deep=0.2") as target, \
            attached(target.pid, log, "--toggle=USR2") as recorder:
        for step in "paused", "resumed":
            size = log.stat().st_size
            recorder.send_signal(signal.SIGUSR2)
            deputy = children_of(children_of(recorder.pid)[0])[0]
            wait_until(lambda: has_events(deputy) == (step == "resumed")
                       and log.stat().st_size > size)
            print(file=target.stdin, flush=True)
            target.stdout.readline()
        assert recorder.wait(60) == 0
    stacks = Profile(log).stacks()
    assert (time_in(stacks, "in_thread"), time_in(stacks, "descend")) == (0, about(0.2, 0.5))


def has_events(pid):
    with open(f"/proc/{pid}/maps") as mappings:
        return "perf_event" in mappings.read()


def test_killing_prof_run_ends_the_log_and_the_deputy(folder, log):
    with ready(folder / "static-32", "ready") as target, attached(target.pid, log) as recorder:
        os.kill(recorder.pid, signal.SIGKILL)
        recorder.stdout.read()  # until all that have inherited it have ended
        assert Profile(log).info()["complete"] and target.poll() is None


@pytest.mark.parametrize("has_deputy, reason", [(True, "only for x86-64"), (False, "make ARCH=")])
def test_a_refusal_is_explained(folder, log, has_deputy, reason):
    tool = RUN if has_deputy else shutil.copy(RUN, log.parent)
    with ready(folder / "static-32", "ready") as target:
        result = run([tool, "--no-embed", "--clock=timer", "--pid", target.pid, "-o", log])
    assert result.returncode == 1 and reason in result.stderr


def test_stripped_go_has_its_callers(log):
    program = log.with_name("app")
    succeed(["go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program,
             OWN_PROGRAMS / "calls.go"], env={"GOARCH": 386, "GOPROXY": "off"}, timeout=300)
    run([RUN, "-q", "-o", log, program])
    stacks = Profile(log).stacks()
    assert time_in(stacks, "runtime.goexit", "main.main", "main.outer", "main.inner") \
        > 0.7 * sampled_time(stacks) and whole_share(stacks) > 0.7
