"""A real Open MPI job, on this machine alone, in which one rank is slow."""

import re
from pathlib import Path

import pytest

from harness import DUMP, RUN, Profile, compile_program, succeed

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", 4, "--mca", "pml", "ob1",
          "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return compile_program(Path(__file__).parent / "programs/uneven.c",
                           tmp_path_factory.mktemp("mpi") / "uneven", compiler="mpicc")


def check_slow_rank(logs):
    assert re.search(r"Ranks: 4, imbalanced: rank 2 on \S+ worked .* most in refine",
                     succeed([DUMP, *logs]))
    slowest, *others = Profile(logs[0]).info(*logs[1:])["ranks"]
    assert slowest["rank"] == 2 and sorted(rank["rank"] for rank in others) == [0, 1, 3]
    assert all(rank["work_ns"] < slowest["work_ns"] / 2 and rank["mpi_ns"] for rank in others)
    assert re.search(r"hottest function\n +2 .* refine\n", succeed([DUMP, "-franks", *logs]))


def test_a_log_per_rank_shows_the_slow_one(job, on_loopback, tmp_path):
    succeed([*MPIRUN, RUN, "-o", "job.%h.%p.prof", job], cwd=tmp_path, env=on_loopback)
    logs = list(tmp_path.glob("job.*.prof"))
    assert len(logs) == 4
    check_slow_rank(logs)


def test_one_log_around_the_launcher_shows_it_too(job, on_loopback, tmp_path):
    succeed([RUN, *MPIRUN, job], cwd=tmp_path, env=on_loopback)
    check_slow_rank([tmp_path / "prof.out"])


def test_wall_mode_shows_a_rank_that_holds_the_others_up_by_waiting(job, on_loopback, tmp_path):
    succeed([*MPIRUN, RUN, "--mode=wall", "-o", "%p.prof", job, "sleep"], cwd=tmp_path,
            env=on_loopback)
    assert re.search("imbalanced: rank 2 on .* most in .*sleep",
                     succeed([DUMP, *tmp_path.glob("*.prof")]))
