"""What the profiler takes from the system on each architecture."""

import re

import pytest

from harness import ROOT, run, succeed
from machines import PROGRAMS
from test_system_calls import listed_calls

THREADS = 200  # as in mapped.c

# docs/architectures.md states these.
MOST_PROCESS_BYTES = 32 << 20
MOST_THREAD_BYTES = 108 << 10


@pytest.mark.parametrize("machine", ["armhf", "i386"], indirect=True)
def test_32_bit_address_space_is_bounded(machine, log):
    program = machine.compile(PROGRAMS / "mapped.c", log.with_name("mapped"))

    def measure(env):
        command = machine.command([program], {"MALLOC_ARENA_MAX": 1, **env})
        alone, crowded = map(int, succeed(command).split())
        return alone, (crowded - alone) / THREADS

    plain, profiled = measure({}), measure(machine.preload(log))
    assert 0 < profiled[0] - plain[0] <= MOST_PROCESS_BYTES
    assert 0 < profiled[1] - plain[1] <= MOST_THREAD_BYTES


def calls_after_start_up(machine, words, folder, env):
    trace = folder / "trace"
    if machine.is_emulated:
        succeed(machine.command(words, env, ["-strace", "-D", trace]), cwd=folder)
    else:
        settings = [f"--env={name}={value}" for name, value in env.items()]
        succeed(["strace", "--follow-forks", f"--output={trace}", *settings, *words], cwd=folder)
    _, later = trace.read_text(errors="replace").split('"started"', 1)
    return set(re.findall(r"\b\d+ +(\w+)\(", later))


def test_every_system_call_that_profiling_adds_is_listed(machine, log):
    """The list by which a host's seccomp filter is judged; see tests/e2e/test_system_calls.py."""
    if not machine.is_emulated and run(["strace", "true"]).returncode != 0:
        pytest.skip("needs the right to trace")
    folder = log.parent
    plugin = machine.compile(ROOT / "tests/hosts/plugin_alpha.c", folder / "alpha.so", "-shared",
                             "-fPIC")
    words = [machine.compile("varied.c", folder / "varied"), plugin]
    own = calls_after_start_up(machine, words, folder, {})
    env = machine.preload(log, clock="timer", mode="wall")
    added = calls_after_start_up(machine, words, folder, env) - own
    assert {"timer_create", "timer_settime"} <= added
    assert added - listed_calls(f"{machine.triplet}-gcc", machine.name) == set()
