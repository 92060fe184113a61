"""Starts programs, and records them from outside."""

import contextlib
import subprocess
from pathlib import Path

import pytest

from harness import RUN, Profile
from users import wait_until

PERF = pytest.param("perf", marks=pytest.mark.needs("perf-events"))
PTRACE = pytest.param("timer", id="ptrace", marks=pytest.mark.needs("x86-64"))


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def ready(*command, **options):
    with started(*command, **options) as target:
        assert target.stdout.readline() == "ready\n"
        yield target


@contextlib.contextmanager
def attached(pid, log, *flags, tool=RUN, **options):
    with started(tool, "--pid", pid, "-q", "-o", log, *flags, **options) as recorder:
        wait_until(lambda: log.exists() and log.stat().st_size > 150)
        yield recorder


def record_rest(target, log, *flags, pid=None, **options):
    with attached(pid or target.pid, log, *flags, **options) as recorder:
        target.communicate("\n", 60)
        assert (target.returncode, recorder.wait(60)) == (0, 0)
    return Profile(log)


def children_of(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def name_of(pid):
    return Path(f"/proc/{pid}/comm").read_text().rstrip("\n")


def command_of(launcher):
    """Under Yama, the command is not a child of prof-run."""
    first = children_of(launcher)[0]
    return command_of(first) if name_of(first) in ("outside-rec", "command-parent") else first


def recorder_of(launcher):
    wait_until(lambda: "outside-rec" in map(name_of, children_of(launcher)))
    recorder, = (pid for pid in children_of(launcher) if name_of(pid) == "outside-rec")
    return recorder


def thread_states(pid):
    return {(task / "stat").read_text().rsplit(") ", 1)[1][0]
            for task in Path(f"/proc/{pid}/task").iterdir()}


def about(seconds, share=0.3):
    return pytest.approx(seconds * 1e6, rel=share)
