"""Python programs from start to report, on Debian's interpreter."""

import re
import shutil

import pytest

from dumping import dump
from harness import compile_program, paths_to, record, succeed, time_in
from pythons import DEBIAN, SCRIPTS, build_flags

SPIN = ("import time\n"
        "def spin():\n"
        "    until = time.thread_time() + 0.1\n"
        "    while time.thread_time() < until: sum(range(1000))\n")


def test_children_of_both_kinds_have_their_frames(log):
    stacks = record([DEBIAN, "-B", SCRIPTS / "children.py"], log).stacks()
    for target in "by_fork", "by_spawn":
        assert time_in(stacks, "BaseProcess.run", target, "compute") > 60_000


def test_the_interpreter_is_folded_unless_it_is_asked_for(log):
    profile = record([DEBIAN, "-S", "-c", SPIN + "spin()"], log)
    assert {stack[-2:] for stack in profile.stacks() if stack[-1] == "spin"} == {
        ("<module>", "spin")}
    assert not any("_PyEval_EvalFrameDefault" in stack for stack in profile.stacks()
                   if "spin" in stack)
    whole = profile.stacks("--show-interpreter")
    assert paths_to(whole, "spin", "PyEval_EvalCode") == {
        "PyEval_EvalCode;_PyEval_EvalFrameDefault;<module>;spin"}


@pytest.mark.parametrize("stacks, has_python, has_native", [("native", False, True),
                                                            ("labels", True, False)])
def test_the_setting_for_stacks_picks_either_kind(log, stacks, has_python, has_native):
    found = record([DEBIAN, "-S", "-c", SPIN + "spin()"], log, stacks=stacks).stacks()
    assert (time_in(found, "<module>", "spin") > 50_000) == has_python
    assert (time_in(found, "_start") > 0) == has_native


def test_a_late_recording_has_frames_from_its_first_sample(log):
    stacks = record([DEBIAN, "-S", "-c", SPIN + "spin(); spin(); spin()"], log,
                    start="100ms").stacks()
    assert time_in(stacks, "[Python frames not read]") < 0.1 * time_in(stacks, "spin")


def test_a_stack_of_any_depth_keeps_its_inner_frames_and_says_so(log):
    script = SPIN + ("def down(n): down(n - 1) if n else spin()\n"
                     "import sys; sys.setrecursionlimit(30000); down(20000)")
    stacks = record([DEBIAN, "-S", "-c", script], log).stacks()
    assert time_in(stacks, "[more Python frames]", "down", "spin") > 50_000
    assert time_in(stacks, "<module>", "spin") == 0


def test_an_old_thread_is_found_among_many(log):
    script = SPIN + ("import threading; end = threading.Event()\n"
                     "for _ in range(100): threading.Thread(target=end.wait).start()\n"
                     "def old(): go.wait(); spin(); end.set()\n"
                     "go = threading.Event(); threading.Thread(target=old, name='old').start()\n"
                     "for _ in range(100): threading.Thread(target=end.wait).start()\n"
                     "go.set()")
    stacks = record([DEBIAN, "-S", "-c", script], log).stacks("--thread=old")
    assert time_in(stacks, "old", "spin") > 50_000


def test_an_interpreter_may_be_loaded_and_unloaded(log, tmp_path):
    plugin = compile_program("python/embedding.c", tmp_path / "plugin.so", "-shared", "-fPIC",
                             *build_flags(DEBIAN))
    program = compile_program("python/embedding.c", tmp_path / "app", "-DLOADS_PLUGIN")
    stacks, *others = (record([program, plugin], f"{log}{i}").stacks() for i in range(3))
    unread = sorted(time_in(each, "[Python frames not read]") for each in (stacks, *others))
    assert unread[1] < 40_000
    assert time_in(stacks, "main", "<module>", "outer", "inner") > 200_000
    assert "main;run_script;<module>;outer;call_back;inner" in paths_to(stacks, "inner")


@pytest.mark.parametrize("action", [0x80000000, 0x50001], ids=["kill", "refuse"])
def test_frames_outlast_a_filter_against_the_fast_way_to_read_them(log, action):
    script = SPIN + f"""
import ctypes, os, sys
spin()
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(seccomp.seccomp_init(0x7fff0000))
call = seccomp.seccomp_syscall_resolve_name(b"process_vm_writev")
assert seccomp.seccomp_rule_add(rules, {action}, call, 0) == seccomp.seccomp_load(rules) == 0
def filtered(): spin()
filtered()
os.execv(sys.executable, [sys.executable, "-c", {SPIN!r} + "def heir(): spin()\\nheir()"])
"""
    stacks = record([DEBIAN, "-S", "-c", script], log).stacks()
    assert time_in(stacks, "filtered", "spin") > 50_000 < time_in(stacks, "heir", "spin")


def claiming_version(folder, minor):
    """Debian's interpreter, with another number in Py_Version."""
    address = int(re.search(r"(\w+) R Py_Version", succeed(["nm", "-D", DEBIAN]))[1], 16)
    segments = re.findall(r"LOAD +(\w+) (\w+)", succeed(["readelf", "-lW", DEBIAN]))
    start, offset = max((int(start, 16), int(offset, 16)) for offset, start in segments
                        if int(start, 16) <= address)
    copy = shutil.copy(DEBIAN, folder / "python3")
    with open(copy, "r+b") as file:
        file.seek(address - start + offset + 2)
        file.write(bytes([minor]))
    return copy


@pytest.mark.parametrize("minor, problem", [(40, "is newer than this libprof"),
                                            (10, "was built with an unusual layout")])
def test_an_unknown_interpreter_gives_native_stacks_and_one_note(log, tmp_path, minor, problem):
    profile = record([claiming_version(tmp_path, minor), "-S", "-c", SPIN + "spin()"], log)
    stacks = profile.stacks()
    assert time_in(stacks, "_PyEval_EvalFrameDefault") > 50_000 and time_in(stacks, "spin") == 0
    assert " ".join(dump(log).stdout.split()).count(f"Python 3.{minor} {problem}") == 1
