"""Recording from outside keeps up with a process that changes under it."""

import subprocess
import time

import pytest

from attaching import PERF, PTRACE, attached, ready, record_rest
from harness import RUN, Profile, compile_program, succeed, time_in
from users import ORDINARY

pytestmark = pytest.mark.needs("tracing")


@pytest.mark.needs("x86-64")
def test_a_process_that_becomes_a_daemon_is_followed_by_ptrace(programs, log):
    with ready(programs / "static", "ready", "daemon=0", "daemon=0", "nap=0.15",
               "thread=0.05") as target:
        stacks = record_rest(target, log, "--clock=timer").stacks()
    assert time_in(stacks) > 15_000


def test_a_static_daemon_in_a_script_is_recorded(programs, log):
    script = f"sleep 0.05; setsid -f {programs}/static daemon=0 nap=0.15 thread=0.05 | cat"
    succeed([RUN, "--no-embed", "--hz=500", "-o", log, "sh", "-c", script])
    assert time_in(Profile(log).stacks()) > 40_000


@pytest.mark.needs("x86-64")
def test_an_exec_in_another_thread_counts_no_time_twice(programs, log):
    work = programs / "static"
    with ready(work, "ready", "nap=0.1", "exec-in-thread", work, "ready") as target, \
            attached(target.pid, log, "--clock=timer", "--hz=1000") as recorder:
        print(file=target.stdin, flush=True)
        assert target.stdout.readline() == "ready\n"
        time.sleep(0.02)
        recorder.terminate()
        assert recorder.wait(60) == 0
    assert time_in(Profile(log).stacks()) < 160_000


@pytest.mark.parametrize("clock", [PERF, PTRACE])
def test_a_handler_on_an_alternate_stack_has_its_callers(programs, log, clock):
    with ready(programs / "static", "ready", "handler=0.15", "nap=0.05") as target:
        stacks = record_rest(target, log, "--clock", clock, "--hz=500").stacks()
    assert time_in(stacks, "main", "on_alternate_stack", "in_handler") > 0


@pytest.mark.needs("perf-events")
def test_a_process_that_shuts_the_recorder_out_is_named(programs):
    log = programs / "shut-out.prof"
    with ready(programs / "static", "ready", "undumpable=0", "ready", **ORDINARY) as target, \
            attached(target.pid, log, "--no-embed", tool=programs / "prof-run",
                     stderr=subprocess.PIPE, **ORDINARY) as recorder:
        print(file=target.stdin, flush=True)
        assert "sudo prof-run --pid" in recorder.communicate(timeout=20)[1]
    assert "made itself undumpable" in Profile(log).dump()


@pytest.mark.needs("perf-events")
def test_libraries_that_take_turns_at_one_address_keep_their_names(tmp_path, log):
    host = compile_program("outside_plugins.c", tmp_path / "host")
    libraries = [compile_program("outside_plugins.c", tmp_path / f"{name}.so", "-shared", "-fPIC",
                                 f"-DNAME=in_{name}") for name in ("one", "other")]
    with ready(host, *libraries) as target:
        stacks = record_rest(target, log).stacks()
    right = time_in(stacks, "call_one", "in_one") + time_in(stacks, "call_other", "in_other")
    wrong = time_in(stacks, "call_one", "in_other") + time_in(stacks, "call_other", "in_one")
    assert wrong < 0.3 * right
