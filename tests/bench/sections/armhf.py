"""Added resident memory on armhf, as tests/cross/memory.py finds it under emulation."""

import json
import sys
from pathlib import Path
from typing import Iterator

from figures import figure
from markdown import print_table
from running import Failure, run
from session import Session
from targets import Row, at_most

TESTS = Path(__file__).resolve().parents[2]


def measure(session: Session) -> Iterator[Row]:
    if not (session.build / "armhf/libprof.so").exists():
        raise Failure("there is no build for armhf; try `make deps-cross` and `make ARCH=armhf`")
    cases = json.loads(run(["env", f"PYTHONPATH={TESTS}/e2e", f"LIBPROF_BUILD={session.build}",
                            sys.executable, "-B", f"{TESTS}/cross/memory.py"]).stdout)
    print_table("Added resident memory on armhf at its peak, in one run",
                ["for", "private", "total", "time under `main`"],
                [[name, f"{case['private_kib'] / 1024:.1f} MiB",
                  f"{case['total_kib'] / 1024:.1f} MiB", f"{case['share_under_main']:.1%}"]
                 for name, case in cases.items()])
    for name, case in cases.items():
        row = at_most(f"added resident memory on armhf: {name}", 8,
                      figure([case["total_kib"] / 1024]), " MiB")
        is_unwound = case["share_under_main"] >= 0.9  # a walk that fails reads few tables
        yield row if is_unwound else row._replace(verdict="not measured: the stacks are not whole")
