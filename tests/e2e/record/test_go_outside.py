"""A static Go program, recorded from outside."""

import pytest

from harness import DUMP, RUN, Profile, copy_libraries, paths_to, succeed, time_in
from test_go import build, go, plain  # noqa: F401
from users import ORDINARY, open_folder

pytestmark = pytest.mark.needs("tracing", "x86-64")


@pytest.fixture(scope="module")
def folder(go):  # noqa: F811
    with open_folder() as folder:
        build(go, folder / "app", "-ldflags=-w -linkmode=external -extldflags=-static",
              source="./outside")
        copy_libraries(folder, RUN, DUMP)
        yield folder


def whole_and_cut(folder, clock):
    log = folder / f"{clock}.prof"
    succeed([folder / "prof-run", "-q", "--hz=1000", "--clock", clock, "-o", log, folder / "app"],
            cwd=folder, **ORDINARY)
    stacks = plain(Profile(log).stacks())
    return ({stack: weight for stack, weight in stacks.items() if "[truncated]" not in stack},
            {stack: weight for stack, weight in stacks.items() if "[truncated]" in stack})


@pytest.mark.parametrize("clock", [pytest.param("perf", marks=pytest.mark.needs("perf-events")),
                                   "timer"])
def test_stacks_have_their_callers_on_the_other_stack(folder, clock):
    whole, cut = whole_and_cut(folder, clock)
    for side in "left", "right":
        assert time_in(whole, "runtime.goexit", f"main.{side}", f"c_{side}") == time_in(
            whole, f"c_{side}") > 0
    assert time_in(whole, "main.main", "main.callBack", "c_calls_back", "main.spin") > 0
    assert time_in(whole, "runtime.goexit", "main.grow", "runtime.morestack") > 0
    for caller, leaf, depth in [("main.deep", "main.spin", 5000),
                                ("main.deepClock", "time.now", 300)]:
        assert {path.count("main.descend") for path in paths_to(
            [stack for stack in whole if caller in stack], leaf, "main.main")} == {depth + 1}
    assert clock == "perf" or time_in(cut, "c_left") == time_in(cut, "c_right") == 0
