"""Python's frames when every allocation is recorded."""

import re
from pathlib import Path

import pytest

from harness import Profile, compile_program, preload, run, succeed, time_in as weight_in
from pythons import INTERPRETERS, SCRIPTS, WITH_GIL, build_flags, interpreter

SCRIPT = SCRIPTS / "allocations.py"
BIG = 10_000


def environment(log, name, allocator="malloc"):
    """A build without the GIL takes no objects from malloc."""
    return {**preload(log, mode="heap", heap_interval=1),
            "PYTHONMALLOC": "default" if "freethreading" in name else allocator}


def play(scene, log, name, *allocator):
    succeed([interpreter(name), "-S", SCRIPT, scene], env=environment(log, name, *allocator))
    return Profile(log)


@pytest.mark.parametrize("allocator", ["malloc", "pymalloc"])
@pytest.mark.parametrize("name", WITH_GIL)
def test_code_that_takes_the_place_of_freed_code_has_its_own_allocations(log, name, allocator):
    table = play("replaced", log, name, allocator).dump("--format=lines", "--metric=allocations",
                                                        "--focus=made_")
    assert re.findall(r"(\d+) +(file_\S+) +(made_\w+)", table) == [
        ("80", "file_two:3", "made_bb"), ("60", "file_two:2", "made_bb"),
        ("40", "file_one:2", "made_bb"), ("20", "file_one:2", "made_aa")]


def test_a_function_that_is_edited_near_its_end_has_its_new_lines(log):
    table = play("edited", log, "debian", "pymalloc").dump("--format=lines", "--metric=allocations",
                                                           "--focus=made")
    assert re.findall(r"(\d+) +file:(\d+)", table) == [("60", "43"), ("20", "42")]


@pytest.mark.conda  # from 3.12 on, it is the thread's state that tells who holds the GIL
def test_an_interpreter_may_be_unloaded_and_come_back_elsewhere(log, tmp_path):
    name = "python=3.13"
    python = interpreter(name)
    plugin = compile_program("python/reloading.c", tmp_path / "plugin.so", "-shared", "-fPIC",
                             "-DIS_PLUGIN", *build_flags(python))
    succeed([compile_program("python/reloading.c", tmp_path / "app"), plugin],
            env={**environment(log, name, "pymalloc"),
                 "PYTHONHOME": Path(python).resolve().parents[1]})
    assert weight_in(Profile(log).stacks("--metric=allocations"), "repeated") > 1000


@pytest.mark.parametrize("name", INTERPRETERS)
def test_threads_have_their_own_frames_and_names_with_and_without_the_gil(log, name):
    profile = play("threads", log, name)
    stacks = profile.stacks("--metric=allocations", "--thread=without_gil")
    assert weight_in(stacks, "with_gil") == 0
    assert sum(count for stack, count in stacks.items()
               if "without_gil" in stack and "strdup" in stack[-1]) == 600
    if "freethreading" not in name:
        stacks = profile.stacks("--metric=allocated", "--thread=with_gil")
        assert weight_in(stacks, "with_gil") // (200 * BIG) == 3


@pytest.mark.parametrize("name", INTERPRETERS)
def test_the_interpreter_may_end_under_threads_that_allocate(log, name):
    assert weight_in(play("exits", log, name).stacks("--metric=allocations"), "forever") > 0


@pytest.mark.needs("tracing")
@pytest.mark.parametrize("name", WITH_GIL)
def test_a_known_stack_is_not_read_through_the_kernel_again(log, name):
    said = run(["strace", "--trace=process_vm_readv,process_vm_writev",
                *(f"-E{key}={value}" for key, value in environment(log, name, "pymalloc").items()),
                interpreter(name), "-S", SCRIPT, "repeated"]).stderr
    assert weight_in(Profile(log).stacks("--metric=allocations"), "repeated") >= 20_000
    assert 0 < len(re.findall("process_vm_", said)) < 10_000
