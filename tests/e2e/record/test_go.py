"""Go programs: stacks across the runtime's changes of stack, and names from Go's own tables."""

import shutil
import struct
from collections import Counter

import pytest

from conda import conda_program
from harness import (PROGRAMS, compile_program, paths_to, record, sampled_time, succeed, time_in,
                     whole_share)

# The timer alone takes too few samples to find each piece of work.
pytestmark = pytest.mark.needs("perf-events")

ROUNDS = 400


@pytest.fixture(scope="module", params=["debian", pytest.param("newest", marks=pytest.mark.conda)])
def go(request):
    return "go" if request.param == "debian" else conda_program("go-nocgo", "go")


def build(go, output, *flags, source="."):
    succeed([go, "build", "-buildvcs=false", "-o", output, *flags, source], cwd=PROGRAMS / "go",
            env={"CGO_ENABLED": 1, "CC": "gcc", "GOPROXY": "off", "GOTOOLCHAIN": "local"},
            timeout=300)
    return output


@pytest.fixture(scope="module")
def program(go, tmp_path_factory):
    return build(go, tmp_path_factory.mktemp("go") / "app")


def stripped(program, folder):
    succeed(["strip", "-o", folder / "app", program])
    return folder / "app"


def plain(stacks):
    """Without what tells a function in assembly from its wrapper, or the two kinds of symbol."""
    merged = Counter()
    for stack, weight in stacks.items():
        names = tuple(name.split(" (")[0].removesuffix(".abi0") for name in stack)
        merged[names] += weight
    return merged


def test_stacks_cross_c_the_system_stack_and_the_vdso(program, tmp_path):
    stacks = plain(record([program, ROUNDS], tmp_path / "log", hz=4000).stacks())
    assert whole_share(stacks) > 0.97  # one stall of a busy machine can weigh a percent
    whole = {stack: weight for stack, weight in stacks.items() if "[truncated]" not in stack}
    assert all(stack[0] == "runtime.goexit" for stack in whole if "main.work" in stack)
    for leaf, callers in ("c_right", {"main.right"}), ("c_left", {"main.left", "main.brief"}):
        assert {path.split(";")[1] for path in paths_to(whole, leaf, "main.work")} <= callers
    assert time_in(whole, "main.right", "runtime.asmcgocall") > 0
    assert time_in(whole, "main.clock", "time.now") == time_in(whole, "time.Now", "time.now") > 0
    assert time_in(whole, "runtime.gcBgMarkWorker", "runtime.systemstack", "runtime.gcDrain") > 0
    assert time_in(whole, "main.descend", "runtime.morestack", "runtime.copystack") > 0
    computing = [stack for stack in whole if "main.compute" in stack]
    assert computing
    for stack in computing:
        inner = stack[stack.index("main.nested"):]
        assert [name for name in inner if name in ("calledBack", "main.calledBack")] == [
            "calledBack", "main.calledBack"] * 2
    assert paths_to(whole, "c_right", "main.main") == {
        "main.main;main.work;main.right;main._Cfunc_c_right;runtime.cgocall;runtime.asmcgocall;"
        "c_right"}


def test_a_program_without_symbols_sections_or_build_id_is_whole_and_named(go, tmp_path):
    program = build(go, tmp_path / "app", "-ldflags=-s -w -buildid=")
    with open(program, "r+b") as file:
        for offset, nothing in (0x28, struct.pack("<Q", 0)), (0x3c, struct.pack("<HH", 0, 0)):
            file.seek(offset)
            file.write(nothing)
    stacks = plain(record([program, ROUNDS], tmp_path / "log", hz=4000).stacks())
    assert time_in(stacks, "runtime.goexit", "main.compute", "main.middle", "main.inner") > 0
    assert whole_share(stacks) > 0.7  # its first samples come before it is known as Go


@pytest.mark.conda  # with either Go, since the runtime must be compiled anew for it
def test_a_stripped_library_is_whole_up_to_the_main_of_c(go, tmp_path):
    library = build(go, tmp_path / "libwork.so", "-buildmode=c-shared", "-ldflags=-s -w")
    host = compile_program("go_host.c", tmp_path / "host", library)
    stacks = plain(record([host, 2 * ROUNDS], tmp_path / "log", hz=4000).stacks())
    assert time_in(stacks, "_start", "main", "work", "main.work") > 0.7 * time_in(
        stacks, "main.work")  # the first samples come before it is known as Go
    assert time_in(stacks, "_start", "main.nested", "main.compute", "main.inner") > 0


def test_threads_that_the_kernel_samples_have_their_goroutines(go, tmp_path):
    program = build(go, tmp_path / "pure", "-ldflags=-s -w", source="./pure")
    stacks = plain(record([program], tmp_path / "log").stacks())
    for inner, path in [("runtime.gcDrain", ["runtime.gcBgMarkWorker", "runtime.systemstack"]),
                        ("time.Since", ["main.main", "main.clock"])]:
        assert time_in(stacks, "runtime.goexit", *path, inner) > 0.8 * time_in(stacks, inner) > 0
    assert time_in(stacks, "main.clock", "runtime.nanotime1") > 0


def test_a_thread_that_waits_in_c_has_its_callers_in_go(program, tmp_path):
    stacks = plain(record([program, 0], tmp_path / "log", mode="wall").stacks())
    assert time_in(stacks, "runtime.goexit", "main.sleep", "c_sleeps", "[waiting]") > 50_000
    assert time_in(stacks, "[truncated]", "c_sleeps") == 0


def test_the_tables_give_the_lines_and_inlined_calls_that_dwarf_gives(program, tmp_path):
    copy = shutil.copy(program, tmp_path / "app")
    profile = record([copy, ROUNDS], tmp_path / "log", hz=4000)

    def own_lines():
        """The time of each line of the program's own, and of each chain of its functions."""
        rows = profile.dump("--format=lines", "--limit=100000", "--no-source").splitlines()
        chains = Counter()
        for stack, weight in plain(profile.stacks()).items():
            chains[tuple(name for name in stack if name.startswith("main."))] += weight
        return sorted(row.split()[1:5] for row in rows if " stacks.go:" in row), chains

    by_dwarf = own_lines()
    assert any(row[-1] == "main.inner" for row in by_dwarf[0])
    stripped(program, tmp_path)
    assert own_lines() == by_dwarf
    profile.dump("--embed-symbols")
    copy.unlink()
    assert own_lines() == by_dwarf


def test_a_stripped_program_that_is_deleted_keeps_its_names_and_lines(program, tmp_path):
    copy = stripped(program, tmp_path)
    profile = record([copy, ROUNDS, "delete"], tmp_path / "log", hz=4000)
    stacks = plain(profile.stacks())
    assert not copy.exists()
    assert time_in(stacks, "runtime.goexit", "main.work") > 0.3 * sampled_time(stacks)
    assert time_in(stacks, "main.compute", "main.middle", "main.inner") > 0
    assert " stacks.go:" in profile.dump("--format=lines", "--limit=1000")
