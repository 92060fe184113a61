"""What must hold for each version and build of CPython."""

import json
import re
from pathlib import Path

import pytest
from pytest import approx

from harness import ROOT, Profile, compile_program, preload, record, succeed, time_in
from pythons import INTERPRETERS, LIBRARIES, SCRIPTS, build_flags, interpreter, python_stacks


@pytest.fixture(params=INTERPRETERS)
def python(request):
    return interpreter(request.param)


def test_the_layout_is_that_of_the_real_headers(python, tmp_path):
    library = compile_program("python/layout.c", tmp_path / "layout.so", "-O0", "-g0", "-shared",
                              "-fPIC", f"-I{ROOT}", ROOT / "common/runtimes/python/versions.c",
                              *build_flags(python, links=False))
    assert succeed([python, "-S", "-c", "import ctypes, sys; ctypes.PyDLL(sys.argv[1]).compare()",
                    library]) == "compared\n"


def test_stacks_equal_the_interpreters_own_tracebacks(python, log):
    """Heap mode takes a stack at a known instruction, as no clock can."""
    output = succeed([python, "-S", SCRIPTS / "places.py"],
                     env=preload(log, mode="heap", heap_interval="64K"))
    found = {stack[:-1] for stack in python_stacks(log) if stack and stack[-1][0] == "here"}
    assert found == {tuple(map(tuple, frames)) for frames in json.loads(output)}
    assert "a name of more than 15 bytes, ü" in Profile(log).dump("--format=folded", "--by-thread")


def test_code_that_is_freed_and_replaced_keeps_its_own_name(python, log):
    stacks = record([python, "-S", SCRIPTS / "churn.py", 0.3], log, hz=5000).stacks()
    made = set()
    for stack in python_stacks(log):
        for (name, file, line), (callee, _, _) in zip(stack, stack[1:]):
            if name.startswith("made_") and callee in ("even", "odd"):
                number = int(name[len("made_"):])
                assert (file, line, callee) == (f"file_{number}", number + 1,
                                                "odd" if number % 2 else "even")
                made.add(number)
    assert len(made) >= 3
    assert time_in(stacks, "[Python frames not read]") < 0.1 * time_in(stacks, "churn")
    for stack in stacks:
        if "even" in stack:
            assert re.search(r"(<module>|run);churn;made_\d+;even", ";".join(stack))


def test_a_half_built_frame_gives_no_false_caller(python, log):
    stacks = record([python, "-S", SCRIPTS / "calls.py", 0.25], log, hz=10000).stacks()
    script = (SCRIPTS / "calls.py").read_text()
    for stack in stacks:
        names = [name for name in stack if f"def {name}(" in script]
        assert names[:1] in ([], ["top"]) and (not names or "<module>" in stack)
        assert [name.partition("_")[2] for name in names[1:]] == names[:-1]
    assert time_in(stacks, "top") > 150_000


def test_a_list_of_threads_that_loops_does_not_hang_the_program(log):
    succeed([interpreter("debian"), "-S", SCRIPTS / "tangled.py"], env=preload(log), timeout=30)
    assert time_in(Profile(log).stacks(), "[Python frames not read]") > 0


def test_waiting_for_the_gil_is_told_from_waiting_for_a_lock(python, log):
    succeed([python, "-S", SCRIPTS / "waits.py"],
            env={**preload(log, mode="wall"), "PYTHON_GIL": 1})
    stacks, gil = Profile(log).stacks(), "[waiting for the GIL]"
    assert time_in(stacks, "wants_gil", gil) > 150_000
    assert time_in(stacks, "wants_lock", "[waiting]") - time_in(stacks, "wants_lock", gil) > 100_000
    assert time_in(stacks, "<module>", "usleep", "[waiting]") == approx(300_000, rel=0.3)
    assert time_in(stacks, "usleep", gil) == 0


def home_of(python):
    return {"PYTHONHOME": Path(python).resolve().parents[1]}


@pytest.mark.parametrize("python", LIBRARIES, indirect=True)
def test_an_embedded_interpreter_takes_turns_with_its_program(python, log, tmp_path):
    program = compile_program("python/embedding.c", tmp_path / "app", *build_flags(python))
    succeed([program], env={**preload(log), **home_of(python)})
    stacks = Profile(log).stacks()
    paths = {stack[stack.index("main"):stack.index("inner") + 1] for stack in stacks
             if "inner" in stack}
    assert paths == {("main", "run_script", "<module>", "outer", "call_back", "inner")}
    assert time_in(stacks, "inner") > 100_000
