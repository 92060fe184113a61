"""Measures libprof beside its peers: bench.py BUILD [SECTION...]

Contenders take turns within each round, and each figure is the median of per-round ratios, so that
a noisy machine disturbs all alike. CPU time is that of the whole process tree, recorders included.
"""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "7"))
GPERFTOOLS = "libprofiler.so.0"
WORKLOADS = Path(__file__).resolve().parents[1] / "workloads.sh"


@dataclass
class Cost:
    cpu_s: float
    wall_s: float
    stderr: str


@dataclass
class Contender:
    name: str
    prefix: list[str]
    count_samples: Optional[Callable[[Cost], int]] = None


def measure(command: list[str]) -> Cost:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    wall_s, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if result.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed: {result.stderr.strip()}")
    return Cost(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall_s,
                result.stderr)


def number_in(pattern: str, text: str) -> int:
    return int(re.findall(pattern, text)[0])


def perf_samples(_: Cost) -> int:
    return number_in(r"SAMPLE events: +(\d+)", subprocess.check_output(
        ["perf", "report", "--stats", "-i", "perf.data"], text=True))


def log_info(build: Path) -> dict[str, int]:
    info: dict[str, int] = json.loads(
        subprocess.check_output([build / "prof-dump", "--format=info", "bench.prof"]))
    return info


def libprof_prefix(build: Path, *settings: str) -> list[str]:
    return ["env", f"LD_PRELOAD={build}/libprof.so", "PROFILE_OUT=bench.prof", *settings]


def contenders(build: Path) -> list[Contender]:
    """No profiler, and then each profiler that works here, asked for 1000 Hz."""
    perf = ["perf", "record", "-N", "-B", "-e", "cpu-clock", "-F", "1000", "--call-graph", "dwarf",
            "--no-bpf-event", "-o", "perf.data", "--"]
    gperftools = ["env", f"LD_PRELOAD={GPERFTOOLS}", "CPUPROFILE=gperftools.prof",
                  "CPUPROFILE_FREQUENCY=1000"]
    working = [Contender("none", ["env"])]
    for contender in [
        Contender("libprof", libprof_prefix(build), lambda _: log_info(build)["samples"]),
        Contender("perf dwarf", perf, perf_samples),
        Contender("gperftools", gperftools,
                  lambda cost: number_in(r"bytes = (\d+)/", cost.stderr)),
    ]:
        try:
            measure([*contender.prefix, "true"])
            working.append(contender)
        except (OSError, RuntimeError) as error:
            print(f"{contender.name} is left out: {error}")
    return working


def spread(values: list[float], unit: str) -> str:
    low, middle, high = statistics.quantiles(values, n=4)
    return f"{middle:+.1f}{unit} ({low:+.1f} to {high:+.1f})"


def compare(title: str, field: list[Contender], command: Callable[[list[str]], list[str]]) -> None:
    costs: dict[str, list[Cost]] = {contender.name: [] for contender in field}
    samples: dict[str, list[int]] = {contender.name: [] for contender in field}
    for turn in range(ROUNDS):
        for contender in field[turn % len(field):] + field[:turn % len(field)]:
            cost = measure(command(contender.prefix))
            costs[contender.name].append(cost)
            if contender.count_samples:
                samples[contender.name].append(contender.count_samples(cost))
    base_s = statistics.median(cost.cpu_s for cost in costs["none"])
    print(f"  {title}, {base_s:.2f} s of CPU time")
    for contender in field[1:]:
        pairs = list(zip(costs[contender.name], costs["none"]))
        cpu = spread([100 * (cost.cpu_s / base.cpu_s - 1) for cost, base in pairs], "%")
        wall = spread([100 * (cost.wall_s / base.wall_s - 1) for cost, base in pairs], "%")
        rate = statistics.median(samples[contender.name]) / base_s
        print(f"    {contender.name:<11} CPU {cpu:<26} elapsed {wall:<26} {rate:4.0f} samples/s")


def slowdown(build: Path) -> None:
    print("Slowdown at 1000 Hz: median, and the quartiles")
    field = contenders(build)
    for depth in "30", "130":
        compare(f"computing at depth {depth}", field,
                lambda prefix: [*prefix, f"{build}/bench/spin", depth, "1000000000"])
    compare("wl_sqlite", field, lambda prefix: [
        "env", f"PROF={' '.join(prefix)}", "bash", "-c", '. "$0" && wl_sqlite', str(WORKLOADS)])


def start_up(build: Path) -> None:
    print("Elapsed time added to a process that does nothing")
    field = [contender for contender in contenders(build) if contender.prefix[0] == "env"]
    rounds = [[measure([*contender.prefix, "true"]).wall_s for contender in field]
              for _ in range(10 * ROUNDS)]
    for index, contender in enumerate(field[1:], 1):
        print(f"    {contender.name:<11}",
              spread([1000 * (times[index] - times[0]) for times in rounds], " ms"))


def unwinder(build: Path) -> None:
    print("Warm unwinding, ns per frame")
    depths = json.loads(subprocess.check_output([build / "bench/unwind"]))
    for depth, costs in depths.items():
        print(f"    depth {depth:<4}", ", ".join(f"{name} {ns:.1f}" for name, ns in costs.items()))


def sleepers(build: Path) -> None:
    seconds = 10
    print(f"The profiler's CPU time while threads sleep for {seconds} s, as a share of one core")
    for mode, threads in ("cpu", 0), ("wall", 1000):
        measure([*libprof_prefix(build, f"PROFILE_MODE={mode}"), f"{build}/bench/waits", "idle",
                 str(threads), str(seconds)])
        share = log_info(build)["profiler_cpu_ns"] / 1e9 / seconds
        print(f"    {mode} mode, {threads + 1} threads: {share:.2%},",
              f"{os.path.getsize('bench.prof')} bytes of log")


def merging(build: Path) -> None:
    print("Merging the logs of a job's ranks into a report")
    logs = [f"rank{rank}.prof" for rank in range(1000)]
    for rank, log in enumerate(logs):
        measure([*libprof_prefix(build, f"PROFILE_OUT={log}", f"PMI_RANK={rank}"),
                 f"{build}/bench/spin", str(5 + rank % 50), "10000000"])
    for count in 1, 125, 250, 500, 1000:
        cpu_s = statistics.median(measure([f"{build}/prof-dump", *logs[:count]]).cpu_s
                                  for _ in range(ROUNDS))
        kib = sum(map(os.path.getsize, logs[:count])) / 1024
        print(f"    {count:4} logs, {kib:5.0f} KiB: {1000 * cpu_s:4.0f} ms of CPU time,",
              f"{1e6 * cpu_s / kib:.0f} us per KiB")


SECTIONS: dict[str, Callable[[Path], None]] = {
    "slowdown": slowdown, "start-up": start_up, "unwinder": unwinder, "sleepers": sleepers,
    "merging": merging}


def main(arguments: list[str]) -> None:
    if not arguments or not set(arguments[1:]) <= set(SECTIONS):
        sys.exit(f"usage: bench.py BUILD [{' | '.join(SECTIONS)}]...")
    build = Path(arguments[0]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in arguments[1:] or SECTIONS:
            SECTIONS[name](build)
            sys.stdout.flush()


if __name__ == "__main__":
    main(sys.argv[1:])
