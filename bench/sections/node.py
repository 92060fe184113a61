"""JavaScript's frames: how much of the time has them, whether it is right, and what they cost."""

from functools import partial
from pathlib import Path
from typing import Iterator

from figures import figure
from markdown import print_table
from profilers import LOG, libprof, own_cost_us
from running import named_numbers, run
from sections.python import conda_program
from session import Session
from targets import Row, at_least, at_most

WORK = str(Path(__file__).resolve().parents[1] / "programs/node_work.js")
NO_SAMPLE = {"[exec and loader]", "[not sampled]"}


def is_named(frames: list[str]) -> bool:
    """An interpreted function without a name shows as the interpreter."""
    return not {"[unknown]", "[truncated]", "[lost]"} & set(frames) and (
        "Builtins_InterpreterEntryTrampoline" not in frames[:-1])


def accuracy(session: Session, node: str) -> tuple[float, float]:
    """The percentage of the sampled time that has whole, named stacks, and the worst error of a
    part's share in points."""
    used = named_numbers([*libprof(session).prefix(), node, WORK, "shares", "1"])
    shown, named, sampled = dict.fromkeys(used, 0), 0, 0
    for line in run(session.prof_dump("--format=folded", LOG)).stdout.splitlines():
        stack, weight = line.rsplit(" ", 1)
        frames = stack.split(";")
        sampled += int(weight) * (stack not in NO_SAMPLE)
        named += int(weight) * (stack not in NO_SAMPLE and is_named(frames))
        for part in set(used) & set(frames):
            shown[part] += int(weight)
    return 100 * named / sampled, max(
        100 * abs(shown[part] / sum(shown.values()) - used[part] / sum(used.values()))
        for part in used)


def measure(session: Session) -> Iterator[Row]:
    nodes = ["node"]
    if not session.is_quick:
        nodes += [conda_program(session, f"nodejs={major}", "node") for major in (22, 24, 26)]
    table = []
    for node in nodes:
        name = "Node.js " + run([node, "--version"]).stdout.strip("v").split(".")[0]
        rounds = session.in_turns(3, {name: partial(accuracy, session, node)})[name]
        yield at_least(f"time with whole stacks and named frames on {name}", 97,
                       figure(named for named, _ in rounds), "%")
        yield at_most(f"worst error of a JavaScript function's share on {name}", 3,
                      figure(error for _, error in rounds), " points")
        for work in "deep", "shares":
            command = [node, WORK, work, "1"]
            costs = session.in_turns(3, {stacks: partial(own_cost_us, session, command, stacks)
                                         for stacks in ("native", "combined")})
            table.append([f"{name}, {work}", *(figure(us).text() for us in costs.values())])
    print_table("Own cost of a sample of Node.js, in microseconds",
                ["case", "native frames only", "with JavaScript's frames"], table)
