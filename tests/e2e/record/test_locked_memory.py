"""However much memory the profiler takes, none counts against a program's limit on locking."""

import sysconfig

import pytest

from harness import compile_program, record, time_in


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program("locked_memory.c", tmp_path_factory.mktemp("locked") / "locked")


@pytest.mark.needs("x86-64")
@pytest.mark.parametrize("when", ["early", "late"])
def test_the_profilers_heap_is_left_out_of_mlockall(program, log, when):
    record([program, when], log)


def test_a_runtime_that_comes_after_mlockall_has_its_frames_read(program, log):
    script = "import time\ndef spin():\n    while time.process_time() < 0.3: pass\nspin()"
    profile = record([program, sysconfig.get_config_var("INSTSONAME"), script], log)
    assert time_in(profile.stacks(), "spin") > 0
