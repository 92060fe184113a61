"""The time in a profile is the time that the program spent, in the place where it spent it."""

import os
import time

import pytest
from pytest import approx

from harness import (LIBRARY, Profile, compile_program, copy_libraries, preload, record,
                     record_workload, run, sampled_time, succeed, time_in, whole_share)
from needs import has, is_allowed, require
from users import open_folder

TOTAL_TOLERANCE = 0.08
SPLIT_TOLERANCE = 0.15
CLOCK_MONOTONIC_COARSE = 6
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@pytest.fixture(scope="module")
def public():
    """A folder with the libraries in it that, unlike pytest's, an ordinary user can work in."""
    with open_folder() as folder:
        copy_libraries(folder)
        yield folder


@pytest.fixture(scope="module")
def splits(public):
    return compile_program("splits.c", public / "splits")


@pytest.fixture(scope="module")
def perf_access(public):
    return compile_program("perf_access.c", public / "perf_access", "-lseccomp")


@pytest.fixture(scope="module")
def timed(public):
    """Leaves the command's CPU time in the file cpu_time."""
    return [compile_program("tree_cpu_time.c", public / "tree_cpu_time"), "cpu_time"]


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.prof"


def assignments(environment):
    return ["env", *(f"{name}={value}" for name, value in environment.items())]


def check_all_time_has_whole_stacks(*profiles):
    sampled_ns = charged_ns = logged_ns = 0
    for profile in profiles:
        info = profile.info()
        assert whole_share(profile.stacks()) >= 0.99
        assert (info["lost_samples"], info["complete"]) == (0, True)
        sampled_ns += info["sampled_ns"]
        logged_ns += info["cpu_ns"]
        charged_ns += 1000 * int(profile.log.with_name("cpu_time").read_text())
        charged_ns -= info["profiler_cpu_ns"]
    assert sampled_ns == approx(charged_ns, rel=TOTAL_TOLERANCE)
    assert sampled_ns == approx(logged_ns, rel=TOTAL_TOLERANCE)


# Kernel time is sampled only on ticks, so the more a workload has, the more runs its total needs.
@pytest.mark.parametrize("workload, landmark, runs", [
    ("wl_python", "<module>", 2), ("wl_sqlite", "sqlite3_step", 3), ("wl_cxx", "main", 1)])
def test_real_program_has_all_its_time_on_whole_stacks(tmp_path_factory, timed, workload, landmark,
                                                       runs):
    def profile_in(folder):
        prefix = [*timed, *assignments(preload(folder / f"{workload}.prof"))]
        return record_workload(workload, folder, env={"PROF": " ".join(map(str, prefix))})

    profiles = [profile_in(tmp_path_factory.mktemp(workload)) for _ in range(runs)]
    check_all_time_has_whole_stacks(*profiles)
    stacks = profiles[0].stacks()
    assert time_in(stacks, "__libc_start_main", landmark) > 0.9 * sampled_time(stacks)


def test_threaded_program_has_all_its_time_on_whole_stacks(log, timed, splits):
    succeed([*timed, *assignments(preload(log)), splits, "threads"], cwd=log.parent)
    check_all_time_has_whole_stacks(Profile(log))


@pytest.mark.parametrize("hz", [99, 1000])
@pytest.mark.parametrize("standing", ["root", "user", "refused"])
def test_splits_between_threads_and_with_the_kernel_are_true(public, splits, perf_access,
                                                             standing, hz):
    is_root, is_refused = os.geteuid() == 0, standing == "refused"
    if standing == "root":
        require("root")
    prefix = {"root": [], "user": AS_NOBODY * is_root, "refused": [perf_access]}[standing]
    log = public / f"{standing}-{hz}.prof"
    # Under a filter, only PROFILE_CLOCK=perf makes the call that is then refused.
    settings = {**preload(log, hz=hz, clock="perf" if is_refused else "auto"),
                "LD_PRELOAD": public / LIBRARY.name}
    result = run([*prefix, *assignments(settings), splits, "threads"], cwd=public)
    assert result.returncode == 0
    assert len(result.stderr.splitlines()) == is_refused
    assert ("the kernel refused them" in result.stderr) == is_refused

    profile = Profile(log)
    assert ("perf" in profile.info()["clocks"]) == (has("no-seccomp")
                                                    and is_allowed(*prefix, perf_access))
    light, heavy = profile.stacks("--thread=light"), profile.stacks("--thread=heavy")
    kernel_us = time_in(heavy, "[kernel]")
    assert sampled_time(light) == approx(600_000, rel=SPLIT_TOLERANCE)
    assert sampled_time(heavy) == approx(2_200_000, rel=SPLIT_TOLERANCE)
    assert kernel_us == approx(1_000_000, rel=SPLIT_TOLERANCE)
    assert sampled_time(heavy) - kernel_us == approx(1_200_000, rel=SPLIT_TOLERANCE)
    assert time_in(heavy, "burn_in_kernel", "[kernel]") == approx(1_000_000, rel=SPLIT_TOLERANCE)
    assert time_in(light, "burn_heavy") == time_in(heavy, "burn_light") == 0


def test_a_burner_meets_the_ticks_on_a_cpu_that_it_shares(log, steps):
    """Every host that burns briefly relies on this."""
    # The neighbour is of the same session, or the scheduler would put it in a group of its own.
    beside_neighbour = ["taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c",
                        'while kill -0 $$; do :; done >/dev/null 2>&1 & exec "$@"', "sh"]
    succeed([*beside_neighbour, *assignments(preload(log, clock="timer")), *steps("first=0.4")])
    info = Profile(log).info()
    tick_s = time.clock_getres(CLOCK_MONOTONIC_COARSE)
    assert info["samples"] >= 0.6 * info["cpu_ns"] / 1e9 / tick_s


@pytest.mark.needs("perf-events")
def test_default_rate_is_reached_with_perf_events(log, splits):
    info = record([splits, "cycle"], log).info()  # which spends all its time in user code
    assert 900 <= info["samples"] / (info["cpu_ns"] / 1e9) <= 1100


# A neighbour takes the CPU in step with the cycle, which doubles the noise.
@pytest.mark.alone
@pytest.mark.needs("perf-events")
def test_split_within_a_cycle_of_one_millisecond_is_true(log, splits):
    lines = succeed([splits, "cycle"], env=preload(log)).splitlines()
    turns = {name: int(count) for name, count in map(str.split, lines)}
    stacks = Profile(log).stacks()
    for part in "early_in_cycle", "late_in_cycle":
        assert time_in(stacks, part) / sampled_time(stacks) == approx(
            turns[part] / sum(turns.values()), rel=SPLIT_TOLERANCE)


@pytest.mark.needs("perf-events")
def test_kernel_time_in_step_with_the_ticks_is_not_inflated(log, splits):
    info = record([splits, "straddle"], log).info()
    assert info["sampled_ns"] == approx(info["cpu_ns"], rel=TOTAL_TOLERANCE)


@pytest.mark.needs("perf-events")
def test_weights_add_up_at_ten_kilohertz(log, splits):
    info = record([splits, "depth", 1], log, hz="10kHz").info()
    assert info["samples"] > 1.2 * 8000
    assert info["sampled_ns"] + info["lost_ns"] == approx(info["cpu_ns"], rel=TOTAL_TOLERANCE)


@pytest.mark.parametrize("clock", ["auto", "timer"])
def test_deep_stack_keeps_its_share_beside_a_shallow_one(log, splits, clock):
    # Two megabytes, which is too much to copy at every tick of either clock.
    stacks = record([splits, "depth", 2000], log, clock=clock).stacks()
    assert time_in(stacks, "main", "burn_deep") == approx(600_000, rel=SPLIT_TOLERANCE)
    assert time_in(stacks, "main", "burn_shallow") == approx(600_000, rel=SPLIT_TOLERANCE)
    assert {stack.count("descend") for stack in stacks if "burn_deep" in stack} == {2000}


def test_stack_beyond_the_limit_is_marked_and_keeps_its_time(log, splits):
    profile = record([splits, "depth", 200], log, stack_limit="64k")
    stacks = profile.stacks()
    for stack in stacks:
        if "burn_deep" in stack:
            assert stack[:2] == ("[truncated]", "descend")
            assert 60 <= stack.count("descend") <= 64
    assert time_in(stacks, "burn_deep") == approx(600_000, rel=SPLIT_TOLERANCE)
    assert time_in(stacks, "_start", "burn_shallow") == approx(600_000, rel=SPLIT_TOLERANCE)
    assert profile.info()["truncated_ns"] == approx(600e6, rel=SPLIT_TOLERANCE)
    assert "PROFILE_STACK_LIMIT" in profile.dump()


@pytest.mark.parametrize("clock", ["auto", "timer"])
def test_full_ring_counts_the_loss_and_its_weight(log, splits, clock):
    hold = log.with_name("hold")
    hold.touch()
    succeed([splits, "outrun", 900], env={**preload(log, clock=clock), "LIBPROF_TEST_HOLD": hold})
    stacks, info = Profile(log).stacks(), Profile(log).info()
    kept_us, lost_us = time_in(stacks, "burn_deep"), stacks[("[lost]",)]
    assert kept_us > 0 and lost_us > 400_000
    assert lost_us == approx(info["lost_ns"] / 1000, abs=1)
    # No sample weighs less than a period, and these weigh about a tick of at most 10 ms.
    assert 0.9e6 < info["lost_ns"] / info["lost_samples"] < 20e6
    assert sampled_time(stacks) + lost_us == approx(1_600_000, rel=TOTAL_TOLERANCE)
    assert time_in(stacks, "burn_shallow") > 300_000
    assert {(stack[0], stack.count("descend"))
            for stack in stacks if "burn_deep" in stack} == {("_start", 900)}
