"""One process whose programs pass between the library and the recorder outside."""

import pytest

from attaching import about
from harness import RUN, Profile, succeed, time_in

pytestmark = pytest.mark.needs("tracing", "perf-events")


@pytest.mark.parametrize("chain, processes", [
    ("static thread=0.3 exec dynamic burn=0.15", 1),
    ("static child=0.15 exec dynamic burn=0.15 exec static child=0.15", 3),
    ("static child=0.3 exec static child=0.15", 3),  # whose first child may be found before it
    ("dynamic child=0.3 exec /usr/bin/env -i static burn=0.15", 2),
    ("static burn=0.3 exec /usr/bin/env -i static burn=0.15", 1),
])
def test_it_stays_one_process_and_no_time_counts_twice(programs, log, chain, processes):
    succeed([RUN, "-o", log, *(programs / word if word in ("static", "dynamic") else word
                               for word in chain.split())])
    assert time_in(Profile(log).stacks()) == about(0.45, 0.2)
    assert Profile(log).info()["processes"] == processes
