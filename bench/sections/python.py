"""Python's frames: whether they are right, and what they cost beside native stacks and py-spy."""

import shutil
from functools import partial
from pathlib import Path
from typing import Iterator

from figures import difference, figure, percent_more
from markdown import print_table
from profilers import LOG, Profiler, libprof, none, own_cost_us
from running import Failure, named_numbers, run
from session import Session
from targets import Row, at_least, at_most

WORK = str(Path(__file__).resolve().parents[1] / "programs/python_work.py")
DEBIAN = "/usr/bin/python3"


def conda_program(session: Session, package: str, name: str) -> str:
    prefix = session.build / "conda" / package.replace("=", "-")
    if not (prefix / "bin" / name).exists():
        if not shutil.which("micromamba"):
            raise Failure(f"micromamba is needed, to install {package} from conda-forge")
        run(["micromamba", "create", "--quiet", "--yes", "--prefix", str(prefix),
             "--override-channels", "--channel", "conda-forge", package])
    return str(prefix / "bin" / name)


def accuracy(session: Session, python: str) -> tuple[float, float]:
    """The percentage of the parts' time that has the whole Python stack, and the worst error of a
    part's share in points."""
    used = named_numbers([*libprof(session).prefix(), python, WORK, "shares", "1"])
    del used["elapsed"]
    shown, right, working = dict.fromkeys(used, 0), 0, 0
    for line in run(session.prof_dump("--format=folded", LOG)).stdout.splitlines():
        stack, weight = line.rsplit(" ", 1)
        if {"shares", "[Python frames not read]", *used} & set(stack.split(";")):
            working += int(weight)
        for part in used:
            if f";<module>;main;shares;{part};" in f"{stack};":
                shown[part] += int(weight)
                right += int(weight)
    return 100 * right / working, max(
        100 * abs(shown[part] / right - used[part] / sum(used.values())) for part in used)


def elapsed_s(profiler: Profiler, python: str) -> float:
    return named_numbers([*profiler.prefix(), python, WORK, "deep", "1"])["elapsed"]


def measure_interpreter(session: Session, name: str, python: str,
                        table: list[list[str]]) -> Iterator[Row]:
    rounds = session.in_turns(5, {name: partial(accuracy, session, python)})[name]
    yield at_least(f"time with the right Python stack on {name}", 99,
                   figure(right for right, _ in rounds), "%")
    yield at_most(f"worst error of a Python function's share on {name}", 3,
                  figure(error for _, error in rounds), " points")
    for work in "deep", "varied":
        command = [python, WORK, work, "1.5"]
        costs = session.in_turns(5, {stacks: partial(own_cost_us, session, command, stacks)
                                     for stacks in ("native", "combined")})
        table.append([f"{name}, {work}", *(figure(us).text() for us in costs.values())])
        if work == "deep":  # a microsecond, 1000 times a second, is a tenth of a point
            yield at_most(f"overhead of 50 Python frames at 1 kHz on {name}, by timing", 1,
                          difference(*([us / 10 for us in costs[stacks]]
                                       for stacks in ("combined", "native"))), " points", 2)


def measure(session: Session) -> Iterator[Row]:
    table: list[list[str]] = []
    yield from measure_interpreter(session, "Debian's Python", DEBIAN, table)
    if not session.is_quick:
        yield from measure_interpreter(session, "Python 3.15",
                                       conda_program(session, "python=3.15", "python3"), table)
    print_table("Own cost of a sample of Python, in microseconds",
                ["case", "native frames only", "with Python's frames"], table)

    # py-spy's status is often 1 after a good run, when it finds that its child has been reaped.
    spy = Profiler("py-spy", ["sh", "-c", '"$@" || test -s spy.txt', "sh",
                              conda_program(session, "py-spy", "py-spy"), "record", "--native",
                              "--rate=1000", "--format=raw", "--output=spy.txt", "--"], lambda _: 0)
    times = session.in_turns(5, {profiler.name: partial(elapsed_s, profiler, DEBIAN)
                                 for profiler in (none(), libprof(session), spy)})
    alone, ours, theirs = times.values()
    row = at_most("slowdown of Python at 1 kHz, less that under `py-spy --native`", 0,
                  difference(percent_more(ours, alone), percent_more(theirs, alone)), " points", 0)
    yield row._replace(measured=f"{row.measured}; libprof's: "
                                f"{figure(percent_more(ours, alone)).median:.0f}%")
