"""musl has no unwind tables, so its frames are found from its instructions."""

import json

import pytest

from harness import BUILD, RUN, Profile, compile_program, succeed, time_in

pytestmark = pytest.mark.needs("x86-64")


def tour(folder, *flags):
    return compile_program("libc_tour.c", folder / "tour", *flags, compiler="musl-gcc")


def test_every_instruction_has_its_true_stack_without_a_guess(tmp_path):
    report = json.loads(succeed([BUILD / "tests/step-program", tour(tmp_path, "-s")], timeout=120))
    assert report["wrong_certain"] == report["wrong_guess"] == report["cut_short"] == 0
    assert report["exact"] > 10_000 and report["right_guess"] < report["exact"] / 200


def test_a_frame_that_the_code_leaves_in_doubt_is_not_called_proven(tmp_path):
    program = compile_program("awkward_frames.c", tmp_path / "app", "-s", "-fno-toplevel-reorder",
                              "-fno-align-functions", "-fno-asynchronous-unwind-tables",
                              compiler="musl-gcc")
    report = json.loads(succeed([BUILD / "tests/step-program", program]))
    assert report["wrong_certain"] == report["cut_short"] == 0 < report["exact"]


@pytest.mark.needs("perf-events")
def test_both_threads_of_a_static_program_are_whole(tmp_path):
    succeed([RUN, "-o", tmp_path / "log", tour(tmp_path, "-static"), 2000])
    profile = Profile(tmp_path / "log")
    facts, stacks = profile.info(), profile.stacks()
    assert facts["whole_ns"] > 0.97 * facts["sampled_ns"]
    assert time_in(stacks, "_start", "main", "tour") > 0 < time_in(stacks, "start", "tour")
