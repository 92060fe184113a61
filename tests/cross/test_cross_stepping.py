"""Single-steps compiled code, and compares the walk with the true chain at every instruction."""

import json
import subprocess

import pytest

from harness import compile_program, succeed

ALL_METHODS = 7
NO_TABLES = "-g0 -fno-unwind-tables -fno-asynchronous-unwind-tables"
EHABI = "-g0 -funwind-tables"
# Stepping through the loader takes longer than all the rest.
BOUND = "-Wl,-z,now"

# The last jump of the loader's lazy binding has neither a frame nor true tables on ARM.
BINDING_INSTRUCTIONS = 7

BUILDS = [
    ("i386", "gcc", ""),
    ("i386", "clang", "-Os"),
    ("i386", "gcc", f"{NO_TABLES} -fno-omit-frame-pointer"),
    ("i386", "clang", NO_TABLES),
    ("aarch64", "gcc", "-mbranch-protection=standard"),
    ("aarch64", "clang", BOUND),
    ("aarch64", "gcc", f"{BOUND} {NO_TABLES} -fno-omit-frame-pointer"),
    ("armhf", "gcc", f"{BOUND} {EHABI} -mthumb"),
    ("armhf", "gcc", f"{BOUND} {EHABI} -marm"),
    ("armhf", "clang", f"{BOUND} -mthumb"),
    ("armhf", "gcc", f"{BOUND} {NO_TABLES}"),
]


def step(machine, library):
    stepper = [machine.build / "tests/step-library", library]
    if not machine.is_emulated:
        return succeed([*stepper, ALL_METHODS])
    # Both run in one environment, so that the emulator lays them out alike.
    env = {"STEP_SOCKET": library.with_name("socket")}
    tracee = machine.command(stepper, env, ["-g", env["STEP_SOCKET"]])
    with subprocess.Popen(list(map(str, tracee)), stderr=subprocess.DEVNULL) as child:
        try:
            return succeed(machine.command([*stepper, ALL_METHODS], env), timeout=300)
        finally:
            child.kill()


@pytest.mark.parametrize("machine, compiler, flags", BUILDS, indirect=["machine"])
def test_no_instruction_has_a_wrong_frame_that_is_certain(machine, compiler, flags, tmp_path):
    arguments = "stepped.c", tmp_path / "stepped.so", "-shared", "-fPIC", *flags.split()
    library = (machine.compile(*arguments) if compiler == "gcc" else
               compile_program(*arguments, f"--target={machine.triplet}", compiler=compiler))
    report = json.loads(step(machine, library))
    assert report["total"] > 800
    assert report["wrong_certain"] == 0
    if NO_TABLES in flags:
        assert report["by_tables"] == 0
        assert report["exact"] > 0.97 * report["total"]
    else:
        assert report["by_tables"] > 800
        assert report["exact"] >= report["total"] - BINDING_INSTRUCTIONS
