"""Stacks through the system's libraries, which on armhf have few unwind tables."""

from harness import compile_program, sampled_time, time_in, whole_share
from machines import PROGRAMS

WORK = ("copying", "sorting", "printing", "allocating", "computing", "streaming", "throwing")


def test_time_in_libc_libm_and_libstdcxx_has_whole_stacks(machine, log):
    program = compile_program(PROGRAMS / "libraries.cc", log.with_name("libraries"), "-fno-builtin",
                              compiler=f"{machine.triplet}-g++")
    stacks = machine.record([program], log).stacks("--no-inline")
    assert whole_share(stacks) >= 0.97
    right = {stack: weight for stack, weight in stacks.items()
             if {("main", "repeat"), ("repeat", "threaded")} & set(zip(stack, stack[1:]))}
    assert time_in(right) >= 0.85 * sampled_time(stacks)  # the rest is start-up and exit
    for work in *WORK, "threaded":
        # As an exception lands, the runtime overwrites its own saved registers with the handler's.
        share = 0.8 if work == "throwing" else 0.97
        assert time_in(right, work) >= share * time_in(stacks, work) > 40_000
