"""The contenders: how each is put before a command, and how its samples are counted."""

import functools
import json
import re
import struct
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, NamedTuple

from running import Failure, Run, number_in, run
from session import Session

LOG, PERF_DATA, TALLY = "bench.prof", "perf.data", "tally"
HEAPTRACK_LOGS = "heaptrack.*"
NONE, FLOOR, LIBPROF, GPERFTOOLS = "none", "floor", "libprof", "gperftools"
PERF_DWARF, PERF_FP = "perf dwarf", "perf fp"


class Tally(NamedTuple):
    """The counts of tally.h."""

    perf_ticks: float
    timer_ticks: float
    perf_handler_ns: float
    timer_handler_ns: float

    @property
    def samples(self) -> float:
        """Beside a perf event, a timer tick in user code takes no sample."""
        return max(self.perf_ticks, self.timer_ticks)

    @property
    def handler_ns(self) -> float:
        return self.perf_handler_ns + self.timer_handler_ns


TALLY_LAYOUT = struct.Struct(f"{1 + len(Tally._fields)}q")


@dataclass(frozen=True)
class Profiler:
    name: str
    words: list[str]
    count_samples: Callable[[Run], float]  # of the latest run

    def prefix(self) -> list[str]:
        """Also clears what the last run left, so that this one does not pay for removing it."""
        for old in [*Path().glob("gperftools.prof*"), *Path().glob(HEAPTRACK_LOGS), Path(LOG),
                    Path(PERF_DATA)]:
            old.unlink(missing_ok=True)
        Path(TALLY).write_bytes(TALLY_LAYOUT.pack(self.name == FLOOR, *[0] * len(Tally._fields)))
        return self.words

    def run(self, command: list[str], watch_memory: bool = False) -> Run:
        return run([*self.prefix(), *command], watch_memory)


def read_tally() -> Tally:
    return Tally(*TALLY_LAYOUT.unpack(Path(TALLY).read_bytes())[1:])


def log_info(session: Session) -> dict[str, int]:
    info: dict[str, int] = json.loads(run(session.prof_dump("--format=info", LOG)).stdout)
    return info


def none() -> Profiler:
    return Profiler(NONE, ["env"], lambda _: 0)


def libprof(session: Session, **settings: object) -> Profiler:
    settings.setdefault("out", LOG)
    words = [f"PROFILE_{name.upper()}={value}" for name, value in settings.items()]
    return Profiler(LIBPROF, ["env", f"LD_PRELOAD={session.build}/libprof.so", *words],
                    lambda _: log_info(session)["samples"])


def probed(session: Session, **settings: object) -> Profiler:
    """libprof, with its handler timed."""
    plain = libprof(session, **settings)
    return Profiler(LIBPROF, [*plain.words, f"LD_PRELOAD={session.build}/bench/probe/libprof.so",
                              f"BENCH_TALLY={Path(TALLY).resolve()}"], plain.count_samples)


def own_cost_us(session: Session, command: list[str], stacks: str) -> float:
    """Of the handler and the worker, for each sample at 1 kHz."""
    probed(session, hz=1000, stacks=stacks).run(command)
    tally, info = read_tally(), log_info(session)
    return (tally.handler_ns + info["profiler_cpu_ns"]) / 1000 / tally.samples


def floor(session: Session, hz: int) -> Profiler:
    return Profiler(FLOOR, probed(session, hz=hz).words, lambda _: read_tally().samples)


def perf(name: str, hz: int) -> Profiler:
    def count_samples(_: Run) -> int:
        statistics = run(["perf", "report", "--stats", "-i", PERF_DATA]).stdout
        return number_in(r"SAMPLE events: +(\d+)", statistics)

    # The options spare perf its work on build ids and BPF programs.
    return Profiler(name, ["perf", "record", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock", "-F",
                           str(hz), "--call-graph", name.split()[1], "-o", PERF_DATA, "--"],
                    count_samples)


def gperftools(hz: int) -> Profiler:
    return Profiler(GPERFTOOLS, ["env", "LD_PRELOAD=libprofiler.so.0", "CPUPROFILE=gperftools.prof",
                                 f"CPUPROFILE_FREQUENCY={hz}"],
                    lambda result: sum(map(int, re.findall(r"bytes = (\d+)/", result.stderr))))


@functools.cache
def is_perf_usable() -> bool:
    try:
        perf(PERF_FP, 1000).run(["true"])
    except Failure as failure:
        print(f"bench: perf is left out: {failure}", file=sys.stderr)
        return False
    return True


def field(session: Session, hz: int, ours: Callable[..., Profiler] = libprof) -> list[Profiler]:
    perfs = [perf(PERF_DWARF, hz), perf(PERF_FP, hz)] if is_perf_usable() else []
    return [none(), floor(session, hz), ours(session, hz=hz), *perfs, gperftools(hz)]
