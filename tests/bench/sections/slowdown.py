"""The slowdown of steady computing, end to end and beside the peers."""

from functools import partial
from typing import Iterator

from figures import difference, figure, ratio
from markdown import print_table
from profilers import FLOOR, LIBPROF, NONE, PERF_DWARF, field, floor, libprof, none
from session import Session
from spinning import Shape, Standing, race, slowdowns, spin
from targets import Row, at_most


def measure_targets(session: Session) -> Iterator[Row]:
    """Only the runs whose difference is small, but many rounds of them."""
    cases = {
        (NONE, 0, 30): none(),
        (LIBPROF, 1000, 30): libprof(session),
        (FLOOR, 1000, 30): floor(session, 1000),  # between the two that it is compared with
        (LIBPROF, 1000, 130): libprof(session),
        (LIBPROF, 2500, 30): libprof(session, hz=2500),
        (LIBPROF, 2500, 130): libprof(session, hz=2500),
    }
    spins = session.in_turns(31, {key: partial(spin, session, profiler, Shape(key[2], work_ms=160))
                                  for key, profiler in cases.items()})
    percents = {key: slowdowns(runs, spins[NONE, 0, 30]) for key, runs in spins.items()}
    print_table("Added CPU time", ["profiler", "rate", "depth", "slowdown"],
                [[name, f"{hz / 1000:g} kHz", str(depth), figure(values).text("%", 2)]
                 for (name, hz, depth), values in percents.items() if name != NONE])
    for depth in 30, 130:
        yield at_most(f"above the floor at 1 kHz and depth {depth}: end to end", 0.5,
                      difference(percents[LIBPROF, 1000, depth], percents[FLOOR, 1000, 30]),
                      " points", 2)
    yield at_most("100 more frames at 2.5 kHz: end to end", 1,
                  difference(percents[LIBPROF, 2500, 130], percents[LIBPROF, 2500, 30]),
                  " points", 2)


def print_races(title: str, races: dict[str, dict[str, Standing]]) -> None:
    print_table(f"{title}: added CPU time, and the samples reached per CPU second",
                ["case", *next(iter(races.values()))],
                [[case, *(f"{figure(one.percents).text('%')}; {one.rate_hz:,.0f}"
                          for one in standings.values())] for case, standings in races.items()])


def measure_rates(session: Session) -> Iterator[Row]:
    cases = session.cases([(hz, depth) for hz in (1000, 2500, 10000) for depth in (30, 130)])
    races = {(hz, depth): race(session, field(session, hz), Shape(depth), 7 if hz == 1000 else 3)
             for hz, depth in cases}
    print_races("One thread", {f"{hz / 1000:g} kHz, depth {depth}": standings
                               for (hz, depth), standings in races.items()})
    for (hz, depth), standings in races.items():
        if hz == 1000 and PERF_DWARF in standings:
            ours, least, perf = (standings[name].percents for name in (LIBPROF, FLOOR, PERF_DWARF))
            row = at_most(f"slowdown at 1 kHz and depth {depth} against perf's in DWARF mode, "
                          "start-up left out", 1 / 3, ratio(ours, perf), " times", 2)
            yield row._replace(measured=f"{row.measured}; the floor: "
                                        f"{ratio(least, perf).median:.2f}")


def measure_threads(session: Session) -> list[Row]:
    cases = session.cases([(1000, 1200), (100, 800), (10, 480), (2, 480)])
    print_races("Busy threads at 1 kHz and depth 30", {
        f"{threads:,} threads": race(session, field(session, 1000),
                                     Shape(threads=threads, work_ms=work_ms), 3)
        for threads, work_ms in reversed(cases)})
    return []
