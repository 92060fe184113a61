"""Measures the memory that profiling adds on armhf; `make bench-cross` runs it.

The emulator is told where to put the program's 4 GiB, so that the resident pages there can be
counted apart from its own."""

import re
import subprocess
import tempfile
import time
from pathlib import Path

from harness import Profile, sampled_time, time_in
from machines import MACHINES, PROGRAMS

ARMHF = MACHINES["armhf"]
GUEST_BASE = 1 << 44
LOOK_EVERY_S = 0.05
TARGET_MIB = 8

BUILDS = {
    "call chain, EHABI": ("chain.c", "-g0", "-funwind-tables"),
    "call chain, .debug_frame": ("chain.c",),
    "100,000 functions, EHABI": ("many_functions.S", "-g0", "-DEHABI"),
    "100,000 functions, .debug_frame": ("many_functions.S", "-g0"),
}


def guest_kib(pid):
    """What is resident now: all of it, and the part that no file backs."""
    total = private = 0
    pattern = r"^([0-9a-f]+)-.*?^Rss: +(\d+).*?^Anonymous: +(\d+)"
    for start, rss, anonymous in re.findall(pattern, Path(f"/proc/{pid}/smaps").read_text(),
                                            re.MULTILINE | re.DOTALL):
        if 0 <= int(start, 16) - GUEST_BASE < 1 << 32:
            total += int(rss)
            private += int(anonymous)
    return total, private


def peak_kib(program, env):
    command = ARMHF.command([program], env, ["-B", hex(GUEST_BASE)])
    looks = []
    with subprocess.Popen(list(map(str, command))) as child:
        while child.poll() is None:
            looks.append(guest_kib(child.pid))
            time.sleep(LOOK_EVERY_S)
    assert child.returncode == 0
    return [max(column) for column in zip(*looks)]


def added_memory(folder, source, *flags):
    program = ARMHF.compile(PROGRAMS / source, folder / "program", *flags)
    log = folder / "run.prof"
    plain, profiled = peak_kib(program, {}), peak_kib(program, ARMHF.preload(log))
    stacks = Profile(log).stacks()
    total, private = ((after - before) / 1024 for before, after in zip(plain, profiled))
    return total, private, time_in(stacks, "main") / sampled_time(stacks)


def main():
    print(f"| armhf under qemu | added MiB, target {TARGET_MIB} | of that private | under main |")
    print("| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, build in BUILDS.items():
            total, private, share = added_memory(Path(folder), *build)
            verdict = "" if total <= TARGET_MIB else " (missed)"
            print(f"| {name} | {total:.1f}{verdict} | {private:.1f} | {share:.1%} |", flush=True)


if __name__ == "__main__":
    main()
