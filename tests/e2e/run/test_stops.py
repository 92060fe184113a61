"""Stops by ptrace: what they add to perf events, and that a program cannot tell."""

import os
import shutil
import signal
import struct
import sys
import time
from pathlib import Path

import pytest

from attaching import about, attached, children_of, ready, record_rest, started, thread_states
from harness import RUN, Profile, compile_program, run, time_in
from users import ORDINARY, wait_until

pytestmark = pytest.mark.needs("tracing", "x86-64")

# Every sample of `work` is followed within 0.2 ms by a wait in `rest`.
FITFUL_SCRIPT = """
import time
def work(): sum(range(10000))
def rest(): time.sleep(0.0002)
print("ready", flush=True); input()
while time.process_time() < 0.7: work(); rest()
"""

# Calls io_setup, and then waits in io_getevents for two results that never come.
GATHERING_SCRIPT = """
import ctypes, time
call, words = ctypes.CDLL(None).syscall, ctypes.c_long * 8
context = words()
assert call(206, 2, context) == 0
print("ready", flush=True); input()
while time.process_time() < 0.3:
    sum(range(20000)); call(208, ctypes.c_long(context[0]), 2, 2, words(), words(0, 1000000))
"""


@pytest.fixture(scope="module")
def mended(tmp_path_factory):
    return compile_program("outside_mended.c", tmp_path_factory.mktemp("mended") / "mended")


def record_as_ordinary_user(programs, name, *flags):
    with ready(programs / "dynamic", "ready", "kernel=0.6", **ORDINARY) as target:
        return record_rest(target, programs / name, *flags, tool=programs / "prof-run", **ORDINARY)


@pytest.mark.needs("perf-events")
def test_an_ordinary_user_sees_which_calls_take_time_in_the_kernel(programs):
    stacks = record_as_ordinary_user(programs, "calls.prof").stacks()
    assert time_in(stacks, "in_kernel", "[sys read]", "[kernel]") > 0.3e6
    assert time_in(stacks) == about(0.6, 0.15)


def test_a_stop_names_a_call_whose_number_the_code_does_not_show(programs, log):
    with ready(programs / "musl", "ready", "kernel=0.3") as target:
        stacks = record_rest(target, log, "--clock=timer", "--hz=1000").stacks()
    assert time_in(stacks, "in_kernel", "[sys read]") > 0.7 * time_in(stacks, "[kernel]") > 0


@pytest.mark.needs("perf-events")
def test_time_in_the_kernel_is_told_apart_without_stops_too(programs):
    profile = record_as_ordinary_user(programs, "unstopped.prof", "--clock=perf")
    assert "ptrace" not in profile.info()["clocks"]
    assert time_in(profile.stacks(), "[kernel]") > 0.3e6


@pytest.mark.needs("perf-events")
def test_pythons_work_is_not_blamed_on_the_wait_that_follows(log):
    with ready(sys.executable, "-c", FITFUL_SCRIPT) as target:
        stacks = record_rest(target, log).stacks()
    in_user_code = {stack: weight for stack, weight in stacks.items() if "[kernel]" not in stack}
    assert time_in(in_user_code, "work") > 4 * time_in(in_user_code, "rest")


# The shell keeps the server's CPU from being idle, which would draw the recorder there.
@pytest.mark.needs("two-cpus")
def test_a_server_is_met_although_the_recorder_starts_on_its_clients_cpu(tmp_path, log):
    program = compile_program("outside_served.c", tmp_path / "served")
    near, far, *_ = sorted(os.sched_getaffinity(0))
    requests = os.eventfd(0)

    def on(cpu):
        return {"preexec_fn": lambda: os.sched_setaffinity(0, {cpu}), "pass_fds": [requests]}

    with started(program, "client", requests, **on(near)), \
            started("nice", "-n19", "sh", "-c", "while :; do :; done", **on(far)), \
            ready(program, "server", requests, **on(far)) as target, \
            attached(target.pid, log, "--clock=timer", "--hz=1000", **on(near)) as recorder:
        os.close(requests)
        tasks = Path(f"/proc/{children_of(recorder.pid)[0]}/task")
        wait_until(lambda: len(list(tasks.iterdir())) > 1)
        for task in tasks.iterdir():
            os.sched_setaffinity(int(task.name), {near, far})
        target.communicate("\n", 60)
        assert (target.returncode, recorder.wait(60)) == (0, 0)
    assert time_in(Profile(log).stacks(), "main") > 0.15e6


def test_a_call_that_a_stop_cuts_short_is_finished(tmp_path, log):
    with ready(compile_program("outside_transfers.c", tmp_path / "transfers")) as target, \
            attached(target.pid, log, "--clock=timer", "--hz=4000") as recorder:
        assert target.communicate("\n", 60)[0] == ""
        assert (target.returncode, recorder.wait(60)) == (0, 0)


@pytest.mark.parametrize("case, end", [("hangup", "short"), ("timeout", "short"),
                                       ("handled", "short"), ("continued", "whole"),
                                       ("recvmmsg", "whole"), ("sendmmsg", "whole"),
                                       ("cancel", "cancelled"), ("events", "whole")])
def test_a_call_that_is_being_finished_ends_as_it_would_have(mended, log, case, end):
    with ready(mended, case) as target, attached(target.pid, log, "--clock=timer", "--hz=5000"):
        assert (target.communicate("\n", 60)[0], target.returncode) == (end + "\n", 0)


def test_a_thread_that_waits_for_several_results_is_left_alone(log):
    with ready(sys.executable, "-c", GATHERING_SCRIPT) as target:
        stacks = record_rest(target, log, "--clock=timer", "--hz=1000").stacks()
    assert time_in(stacks, "[not sampled]") > 0.7 * time_in(stacks)


@pytest.mark.parametrize("case, rounds", [("exec", 15), ("exit", 4)])
def test_threads_that_are_killed_during_a_stop_hold_nobody_up(tmp_path, log, case, rounds):
    program = compile_program("outside_endings.c", tmp_path / "endings", "-static")
    result = run([RUN, "-q", "-o", log, "--clock=timer", "--hz=5000", "sh", "-ec",
                  f"{program} {case};" * rounds + "echo done"])
    assert result.stdout == "done\n"


# With "huge", no second exec can succeed, and the program only has to run.
@pytest.mark.needs("root", "setuid")
@pytest.mark.parametrize("right, way", [("setuid", "plain"), ("setgid", "thread"),
                                        ("capability", "plain"), ("setuid", "huge"),
                                        ("capability", "script"), ("setuid", "descriptor")])
def test_an_exec_that_a_stop_meets_gains_its_rights(programs, right, way):
    program = compile_program("outside_privileged.c", programs / f"privileged-{right}-{way}",
                              *["-static"] * (way == "huge"))
    copy = Path(shutil.copy(program, programs / f"by-{right}-{way}"))
    if right == "capability":  # CAP_SYS_CHROOT, permitted
        os.setxattr(copy, "security.capability", struct.pack("<5I", 0x2000000, 1 << 18, 0, 0, 0))
    else:
        copy.chmod(0o4755 if right == "setuid" else 0o2755)
    if way == "script":
        interpreter, copy = copy, programs / "privileged-script"
        copy.write_text(f"#!{interpreter} -option\n")
        copy.chmod(0o755)
    with ready(program, copy.name if right == "setuid" else copy, way, cwd=programs,
               **ORDINARY) as target, \
            attached(target.pid, programs / f"{right}-{way}.prof", "--clock=timer", "--hz=5000",
                     tool=programs / "prof-run", **ORDINARY):
        assert target.communicate("\n", 60)[0] == "0\n"


def test_a_program_with_a_leak_checker_is_not_stopped(tmp_path, log):
    with ready(compile_program("outside_work.c", tmp_path / "checked", "-fsanitize=address"),
               "ready", "burn=0.2") as target:
        stacks = record_rest(target, log, "--clock=timer", "--hz=1000").stacks()
    assert time_in(stacks, "[not sampled]") > 0.7 * time_in(stacks)


def test_the_end_of_a_child_disturbs_no_wait_of_another_thread(tmp_path, log):
    with ready(compile_program("outside_parent.c", tmp_path / "parent")) as target, \
            attached(target.pid, log, "--clock=timer", "--hz=10000"):
        assert target.communicate("\n", 60)[0] == "0\n"


def test_a_stopped_process_stays_stopped_and_goes_on_when_told(programs, log):
    with ready(programs / "dynamic", "ready", "burn=30") as target, \
            attached(target.pid, log, "--clock=timer", "--hz=5000") as recorder:
        print(file=target.stdin, flush=True)
        for _ in range(5):
            time.sleep(0.02)
            target.send_signal(signal.SIGSTOP)
            wait_until(lambda: thread_states(target.pid) == {"T"})
            target.send_signal(signal.SIGCONT)
            wait_until(lambda: thread_states(target.pid) == {"R"})
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(60) == 0 and thread_states(target.pid) == {"R"}
    assert time_in(Profile(log).stacks(), "burn") > 0


@pytest.mark.parametrize("call", ["read", "readv", "getrandom"])
def test_a_stop_does_not_cut_a_first_large_read_short(programs, log, call):
    result = run([RUN, "-q", "-o", log, "--clock=timer", "--hz=1000", programs / "static",
                  "burn=0.03", f"fill-{call}=0"])
    assert result.returncode == 0
