"""Recording from outside keeps up with a process that changes under it."""

import os
import signal
import subprocess
import sys
import time

import pytest

from attaching import PERF, PTRACE, about, attached, children_of, command_of, ready, record_rest
from harness import RUN, Profile, compile_program, succeed, time_in
from users import ORDINARY, wait_until

pytestmark = pytest.mark.needs("tracing")


@pytest.mark.needs("x86-64")
def test_a_process_that_becomes_a_daemon_is_followed_by_ptrace(programs, log):
    with ready(programs / "static", "ready", "daemon=0", "daemon=0", "nap=0.15",
               "thread=0.05") as target:
        stacks = record_rest(target, log, "--clock=timer").stacks()
    assert time_in(stacks) > 15_000


def shell(script, **options):
    return ready("sh", "-c", f"echo ready; read line; {script}", **options)


@pytest.mark.needs("x86-64")
@pytest.mark.parametrize("script", ["(WORK &) | cat", "WORK &"], ids=["grandchild", "last-child"])
def test_an_orphan_in_the_targets_session_is_followed_after_exec(programs, log, script):
    work = f"{programs}/static nap=0.15 thread=0.05"
    with shell(script.replace("WORK", work), start_new_session=True) as target:
        stacks = record_rest(target, log, "--clock=timer").stacks()
    assert time_in(stacks) > 15_000


@pytest.mark.needs("x86-64")
@pytest.mark.parametrize("launcher", ["", "setsid"])
def test_an_orphan_is_recorded_or_else_named(programs, log, launcher):
    def is_told():
        profile = Profile(log)
        return time_in(profile.stacks(), "take_step") or "may be a descendant" in profile.dump()

    with shell(f"({launcher} {programs}/static nap=2 &); read line") as target, \
            attached(target.pid, log, "--clock=timer", "--mode=wall"):
        print(file=target.stdin, flush=True)
        wait_until(is_told, 10)


@pytest.mark.needs("x86-64")
def test_an_orphan_that_only_shares_the_targets_group_is_left_alone(programs, log):
    with ready(programs / "dynamic", "ready", process_group=0) as target, \
            attached(target.pid, log, "--clock=timer") as recorder:
        subprocess.run(["sh", "-c", f"{programs}/static nap=0.15 thread=0.05 &"], check=True,
                       stdout=subprocess.PIPE, process_group=target.pid)
        recorder.terminate()
        recorder.wait(60)
    info = Profile(log).info()
    assert info["processes"] == 1 and "may be a descendant" not in str(info)


def test_a_static_daemon_in_a_script_is_recorded(programs, log):
    script = f"sleep 0.05; setsid -f {programs}/static daemon=0 nap=0.15 thread=0.05 | cat"
    succeed([RUN, "--no-embed", "--hz=500", "-o", log, "sh", "-c", script])
    assert time_in(Profile(log).stacks()) > 40_000


@pytest.mark.parametrize("start", ["delay", "toggle", "child-first"])
def test_a_late_start_counts_a_static_commands_child_once(programs, log, start):
    flags = ["--start=300ms"] if start == "delay" else ["--start=manual", "--toggle=USR2"]
    with ready(RUN, "-q", "--no-embed", "--mode=wall", *flags, "-o", log, programs / "parent",
               programs / "dynamic", "ready", "burn=0.15") as launcher:
        if start == "child-first":
            os.kill(children_of(command_of(launcher.pid))[0], signal.SIGUSR2)
            wait_until(log.exists)
        if start != "delay":
            launcher.send_signal(signal.SIGUSR2)
        wait_until(lambda: log.exists() and log.stat().st_size > 150
                   and Profile(log).info()["processes"] == 2)
        launcher.communicate("\n")
    assert Profile(log).info()["cpu_ns"] / 1000 == about(0.15)


def test_a_static_commands_last_child_is_not_taken_for_its_own_time(programs, log):
    succeed([RUN, "--no-embed", "-o", log, programs / "parent", "/usr/bin/env",
             f"PROFILE_OUT={log}.other", programs / "dynamic", "burn=0.1"])
    assert "in child processes that left no record" in str(Profile(log).info()["notes"])


def test_a_command_that_becomes_a_program_without_a_record_keeps_its_time(programs, log):
    succeed([RUN, "--no-embed", "-o", log, "/usr/bin/env", f"PROFILE_OUT={log}.other",
             programs / "dynamic", "burn=0.2"])
    info = Profile(log).info()
    assert info["cpu_ns"] / 1000 == about(0.2)
    assert "came after an exec" in str(info["notes"])
    assert info["duration_ns"] > 200_000_000
    assert Profile(log).info(f"{log}.other")["cpu_ns"] / 1000 == about(0.2)


def test_a_wrappers_own_log_lacks_the_time_of_the_next_program(programs, tmp_path):
    succeed([RUN, "--no-embed", "-o", tmp_path / "%e.prof", "/usr/bin/env", programs / "dynamic",
             "burn=0.2"])
    assert Profile(tmp_path / "env.prof").info()["cpu_ns"] / 1000 < 100_000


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


def test_a_wait_is_named_after_its_unix_sockets_peer(log):
    script = ("import os, socket as s; name = f'\\0libprof-{os.getpid()}'\n"
              "server, client = s.socket(s.AF_UNIX), s.socket(s.AF_UNIX)\n"
              "server.bind(name); server.listen(); client.connect(name); peer = server.accept()\n"
              "print('ready', flush=True); client.recv(1)")
    with ready(sys.executable, "-c", script) as target, attached(target.pid, log, "--mode=wall"):
        subject = f"[Unix socket to @libprof-{target.pid}]"
        wait_until(lambda: time_in(Profile(log).stacks(), subject), 10)


def test_ever_new_sockets_are_looked_up_only_within_the_budget(log):
    script = ("import resource as r, socket as s\n"
              "r.setrlimit(r.RLIMIT_NOFILE, (4096, 4096))\n"
              "pairs = [s.socketpair() for _ in range(2000)]; print('ready', flush=True)\n"
              "while True:\n"
              "    pairs = pairs[1:] + [s.socketpair()]; end = pairs[-1][0]\n"
              "    try: end.settimeout(0.002); end.recv(1)\n"
              "    except TimeoutError: pass")
    with ready(sys.executable, "-c", script) as target, attached(target.pid, log, "--mode=wall"):
        wait_until(lambda: time_in(Profile(log).stacks(), "[unidentified socket]"))


@pytest.mark.needs("perf-events", "x86-64")
def test_the_time_after_a_python_threads_last_stop_has_a_stack(log):
    script = ("import threading as t, time; print('ready', flush=True); input()\n"
              "def work():\n"
              "    while time.thread_time() < 0.012: sum(range(20000))\n"
              "for _ in range(30): thread = t.Thread(target=work); thread.start(); thread.join()")
    with ready(sys.executable, "-c", script) as target:
        info = record_rest(target, log, "--no-embed").info()
    assert info["not_sampled_ns"] < 0.15 * info["cpu_ns"]
