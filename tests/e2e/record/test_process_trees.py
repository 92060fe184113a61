"""One run makes one log, however its processes begin and end, and runs keep out of each other's."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import (Profile, compile_program, preload, record, record_workload, run,
                     sampled_time, succeed, time_in, whole_share)
from needs import require

BURNS = {"burn_first", "burn_second"}


@pytest.fixture
def in_pid_namespace():
    require("namespaces")
    return ["unshare", "--pid", "--fork"]


def burns_in(log, *options):
    return BURNS & {name for stack in Profile(log).stacks(*options) for name in stack}


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def start(command, log):
    """Starts a profiled command. Leaving its `with` block ends its input and waits for it."""
    environment = {name: str(value) for name, value in preload(log).items()}
    return subprocess.Popen(command, env=environment, text=True, stdin=subprocess.PIPE,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_forks_and_execs_share_one_log(steps, log):
    profile = record(steps("first=0.06 fork exec fork second=0.06"), log)
    assert names_in(log.parent) == {log.name}
    assert burns_in(log) == BURNS
    info = profile.info()
    assert (info["processes"], info["complete"]) == (3, True)


def test_fork_that_comes_before_the_worker_has_run_is_recorded(steps, log):
    # On one CPU, a new image is likely to reach its fork before its worker gets a turn.
    one_cpu = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    command = [*one_cpu, "sh", "-c", '"$@"; ' * 10 + "true", "sh", *steps("fork")]
    assert record(command, log).info()["processes"] == 21


def test_child_does_not_repeat_the_time_of_its_parent(steps, log):
    profile = record(steps("first=0.2 fork exec fork exec"), log)
    assert time_in(profile.stacks(), "burn_first") == pytest.approx(200_000, rel=0.3)
    assert profile.info()["cpu_ns"] < 350e6


def test_pid_in_the_path_gives_each_process_a_whole_log_of_its_own(steps, tmp_path):
    command = steps("id first=0.06 fork id second=0.06")
    parent, child = succeed(command, env=preload(tmp_path / "%p.prof")).split()
    assert names_in(tmp_path) == {f"{parent}.prof", f"{child}.prof"}
    assert burns_in(tmp_path / f"{parent}.prof") == {"burn_first"}
    assert burns_in(tmp_path / f"{child}.prof") == {"burn_second"}


def test_exec_adds_to_the_log_of_its_pid(steps, tmp_path):
    command = steps("fork id first=0.06 exec second=0.06")
    child = succeed(command, env=preload(tmp_path / "%p.prof")).strip()
    assert burns_in(tmp_path / f"{child}.prof") == BURNS
    assert len(names_in(tmp_path)) == 2


def test_path_takes_the_program_the_host_and_a_percent_sign(steps, tmp_path):
    succeed(steps("first=0.06 fork exec second=0.06"), env=preload(tmp_path / "%e-%h-100%%p"))
    name = f"steps-{socket.gethostname()}-100%p"
    assert names_in(tmp_path) == {name}
    assert burns_in(tmp_path / name) == BURNS


def test_percent_sign_in_the_working_directory_is_no_pattern(steps, tmp_path):
    folder = tmp_path / "50%p"
    folder.mkdir()
    succeed(steps("first=0.06 fork exec second=0.06"), env=preload("run.prof"), cwd=folder)
    assert burns_in(folder / "run.prof") == BURNS


def test_runs_that_start_at_once_each_keep_a_log(steps, log):
    # One shell releases them together, and each stays alive until all have started.
    launcher = 'exec 3<&0; for _ in 1 2 3 4 5 6; do env "$@" <&3 & done; wait'
    settings = [f"{name}={value}" for name, value in preload(log).items()]
    with subprocess.Popen(["sh", "-c", launcher, "sh", *settings, *steps("id read first=0.06")],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as shell:
        pids = [shell.stdout.readline().strip() for _ in range(6)]
        _, stderr = shell.communicate(timeout=60)
    displaced = [pid for pid in pids if f"{log.name}.{pid}" in names_in(log.parent)]
    assert (len(displaced), len(names_in(log.parent))) == (5, 6)
    for pid in pids:
        own = f"{log}.{pid}" if pid in displaced else log
        info = Profile(own).info()
        assert (info["processes"], info["complete"]) == (1, True)
        assert burns_in(own, f"--pid={pid}") == {"burn_first"}
        assert (f"{log.name}.{pid}" in stderr) == (pid in displaced)


@pytest.mark.parametrize("earlier", ["id read", "exec id read", "detach id read"])
def test_log_of_a_live_run_is_not_displaced(steps, log, earlier):
    with start(steps(f"{earlier} first=0.06"), log) as live:
        live.stdout.readline()
        if "detach" in earlier:
            live.wait(timeout=60)
        later = succeed(steps("id second=0.06"), env=preload(log)).strip()
        live.communicate(timeout=60)
    assert names_in(log.parent) == {log.name, f"{log.name}.{later}"}
    assert burns_in(log) == {"burn_first"}
    assert burns_in(f"{log}.{later}") == {"burn_second"}


def test_descendant_with_another_path_begins_its_own_run(steps, log):
    other = log.with_name("other.prof")
    record(steps(f"first=0.06 fork setenv=PROFILE_OUT={other} exec fork exec second=0.06"), log)
    assert names_in(log.parent) == {log.name, other.name}
    assert burns_in(log) == {"burn_first"}
    assert burns_in(other) == {"burn_second"}


def test_daemon_writes_on_after_the_first_process_has_gone(steps, log):
    with start(steps("first=0.06 detach read fork exec second=0.06"), log) as starter:
        assert starter.wait(timeout=60) == 0
        assert burns_in(log) == {"burn_first"}
        assert starter.communicate(timeout=60) == ("", "")
    assert burns_in(log) == BURNS
    assert Profile(log).info()["complete"]


@pytest.mark.parametrize("clock", ["auto", "timer"])
@pytest.mark.parametrize("ending", ["exit", "_exit", "quick_exit", "exec"])
def test_orderly_ending_loses_nothing(steps, log, ending, clock):
    # Each burn is shorter than the time between two flushes, so only the ending can save it.
    profile = record(steps(f"first=0.08 fork second=0.08 {ending}"), log, clock=clock)
    stacks = profile.stacks()
    for burn in BURNS:
        assert time_in(stacks, burn) == pytest.approx(80_000, rel=0.35)
    info = profile.info()
    assert (info["complete"], info["lost_samples"]) == (True, 0)


@pytest.mark.parametrize("cause", [signal.SIGSEGV, signal.SIGTERM, signal.SIGKILL])
def test_sudden_death_loses_only_the_last_moments(steps, log, cause):
    result = run(steps(f"first=0.6 signal={cause.value}"), env=preload(log))
    assert (result.returncode, result.stderr) == (-cause, "")
    assert time_in(Profile(log).stacks(), "burn_first") > 380_000
    assert not Profile(log).info()["complete"]


def test_samples_reach_the_log_while_the_program_sleeps(steps, log):
    run(steps(f"first=0.08 sleep=0.6 signal={signal.SIGKILL.value}"), env=preload(log))
    assert time_in(Profile(log).stacks(), "burn_first") == pytest.approx(80_000, rel=0.35)


@pytest.mark.parametrize("rename", ["name", "prctl-name"])
def test_threads_have_the_name_that_was_set_last(steps, log, rename):
    profile = record(steps(f"thread name=draft first=0.06 {rename}=parser join "
                           f"name=draft second=0.06 {rename}=writer"), log)
    assert burns_in(log, "--thread=pars*") == {"burn_first"}
    assert burns_in(log, "--thread=writer") == {"burn_second"}
    table = profile.dump("--format=threads")
    assert "parser (tid" in table and "writer (tid" in table and "draft (tid" not in table
    for stack in profile.stacks("--by-thread"):
        if BURNS & set(stack):
            assert "steps" in stack[0] or "writer" in stack[0]
            assert ("parser" if "burn_first" in stack else "writer") in stack[1]


def test_processes_are_picked_by_pid_and_by_name(steps, log):
    other = shutil.copy(steps("")[0], log.with_name("other"))
    command = steps(f"id first=0.06 fork exec={other} id second=0.06")
    parent, child = succeed(command, env=preload(log)).split()
    assert burns_in(log, f"--pid={parent}") == burns_in(log, "--process=st*") == {"burn_first"}
    assert burns_in(log, f"--pid={child}") == burns_in(log, "--process=other") == {"burn_second"}


def test_processes_with_one_pid_are_told_apart(steps, log, in_pid_namespace):
    script = '"$@" id name=early first=0.06; "$@" id name=late second=0.06; true'
    command = ["sh", "-c", script, "sh", *in_pid_namespace, *steps("")]
    assert succeed(command, env=preload(log)).split() == ["1", "1"]
    assert burns_in(log, "--pid=1") == BURNS
    assert burns_in(log, "--thread=early") == {"burn_first"}
    assert burns_in(log, "--thread=late") == {"burn_second"}
    # The shell, and twice unshare with its child.
    assert Profile(log).info()["processes"] == 5


@pytest.mark.needs("chosen-pids")
def test_threads_with_one_id_are_told_apart(steps, log, in_pid_namespace):
    # The first thread's id is free only a moment after its join has returned.
    command = steps("thread join rewind-ids=99 thread id name=early first=0.06 join sleep=0.3 "
                    "rewind-ids=99 thread id name=late second=0.06 join")
    assert succeed([*in_pid_namespace, *command], env=preload(log)).split() == ["100", "100"]
    assert burns_in(log, "--thread=early") == {"burn_first"}
    assert burns_in(log, "--thread=late") == {"burn_second"}


@pytest.fixture
def record_tree(tmp_path):
    """Profiles a workload. Gives its profile, and the microseconds that the kernel reported to its
    parent less those that the profiler owns up to."""
    timer = compile_program("tree_cpu_time.c", tmp_path / "tree_cpu_time")

    def measure(name, **env):
        log = folder / f"{name}.prof"
        settings = " ".join(f"{key}={value}" for key, value in preload(log).items())
        profile = record_workload(name, folder,
                                  env={"PROF": f"{timer} cpu_time env {settings}", **env})
        assert list(folder.glob("*.prof*")) == [log]
        kernel_us = int((folder / "cpu_time").read_text())
        return profile, kernel_us - profile.info()["profiler_cpu_ns"] / 1000

    # Unlike pytest's folders, this one can be entered by workers that have dropped root.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        yield measure


def check_whole_tree_was_sampled(profile, tree_us):
    stacks, info = profile.stacks(), profile.info()
    assert info["complete"]
    assert info["cpu_ns"] / 1000 == pytest.approx(tree_us, rel=0.1)
    assert sampled_time(stacks) == pytest.approx(tree_us, rel=0.1)
    assert whole_share(stacks) >= 0.98


def test_threads_that_block_all_signals_are_sampled_in_xz(record_tree):
    profile, tree_us = record_tree("wl_xz")
    check_whole_tree_was_sampled(profile, tree_us)
    assert time_in(profile.stacks(), "start_thread") > 0.8 * tree_us


def test_whole_build_is_sampled_under_make(record_tree):
    profile, tree_us = record_tree("wl_gxx")
    check_whole_tree_was_sampled(profile, tree_us)
    assert sampled_time(profile.stacks("--process=cc1plus")) > 0.5 * tree_us


# Its time in the kernel is estimated from ticks, of which a crowded second holds too few.
def test_workers_that_drop_root_are_sampled_in_nginx(record_tree):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    profile, tree_us = record_tree("wl_nginx", PORT=port, LOAD_SECONDS=3,
                                   PATH=f"{os.environ['PATH']}:/usr/sbin")
    check_whole_tree_was_sampled(profile, tree_us)
    assert time_in(profile.stacks(), "deflate") > 0.2 * tree_us
    load = profile.log.with_name("bench.txt").read_text()
    assert "Requests/sec" in load and "Non-2xx" not in load and "Socket errors" not in load


# On a crowded CPU a process starts just after a tick, and a brief one ends before the next.
@pytest.mark.alone
def test_short_processes_are_mostly_sampled_and_the_rest_is_shown(record_tree):
    profile, tree_us = record_tree("wl_short")
    stacks, info = profile.stacks(), profile.info()
    assert info["processes"] > 300
    assert sampled_time(stacks) > 0.45 * tree_us
    assert time_in(stacks, "[exec and loader]") > 0.05 * tree_us
    # A shortfall is shown. A process's first tick weighs a whole one, so there may be a surplus.
    assert 0.99 < 1000 * time_in(stacks) / info["cpu_ns"] < 1.2
    # What the kernel spends on a process after its last word cannot be known from inside.
    assert 0.7 * tree_us < time_in(stacks) < 1.05 * tree_us
