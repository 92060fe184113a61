"""However much memory the profiler takes, none counts against a program's limit on locking."""

import pytest

from harness import compile_program, record


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program("locked_memory.c", tmp_path_factory.mktemp("locked") / "locked")


@pytest.mark.needs("x86-64")
@pytest.mark.parametrize("when", ["early", "late"])
def test_the_profilers_heap_is_left_out_of_mlockall(program, log, when):
    record([program, when], log)
