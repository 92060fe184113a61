"""The profiles that every export is tried on."""

import pytest

import logs
from examples import COMMAND, HOSTILE_NAMES, HOSTILE_THREAD
from harness import Profile, compile_program, record
from logs import MS, Log


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    """Two programs and three threads, with uneven weights and time that has no stack."""
    log = Log()
    server = log.process("server")
    worker = server.thread("worker", 101)
    server.sample("main;parse;scan", 40).sample("main;parse", 8, 1_250_000)
    server.sample("main;write", 5, 4 * MS, state=logs.KERNEL, clock=logs.TIMER)
    server.sample("run;sort;sort;sort;compare", 60, MS // 2, thread=worker)
    server.sample("orphan", 10, thread=worker, walk_end=1)
    server.add(logs.LOST, worker, 0, 5, 5 * MS)
    server.charge([100, 45])
    log.process("helper", pid=200).sample("main;pack", 25).charge([25])
    return Profile(log.save(tmp_path_factory.mktemp("mixed") / "log"))


@pytest.fixture(scope="session")
def waiting(tmp_path_factory):
    """Wall-clock time: a thread that works and then waits, and one that only waits."""
    log = Log()
    process = log.process(wall=True)
    parked = process.thread("parked", 101)
    process.sample("main;work", 40).sample("main;read", 1, 60 * MS, state=logs.WAITING)
    process.now = 0
    process.sample("run;park", 1, 100 * MS, thread=parked, state=logs.WAITING)
    return Profile(log.save(tmp_path_factory.mktemp("waiting") / "log"))


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    log = Log()
    process = log.process(arguments=COMMAND)
    process.sample("main")
    thread = process.thread(HOSTILE_THREAD, 101)
    for count, name in enumerate(HOSTILE_NAMES, 2):
        process.sample(["main", process.function(name, "<b>lib</b>.so")], count, thread=thread)
    return Profile(log.save(tmp_path_factory.mktemp("hostile") / "log"))


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A real run, whose time is in `stir`, which is inlined into `churn`."""
    folder = tmp_path_factory.mktemp("recorded")
    return record([compile_program("named.c", folder / "named"), "3000000"], folder / "log")


@pytest.fixture(params=["mixed", "waiting", "hostile", "recorded"])
def any_profile(request):
    return request.getfixturevalue(request.param)
