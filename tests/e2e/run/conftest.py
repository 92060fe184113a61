"""Programs to record from outside, in a folder that an ordinary user can reach."""

import shutil

import pytest

from harness import DUMP, RUN, compile_program
from users import open_folder


@pytest.fixture(scope="session")
def programs():
    with open_folder() as folder:
        compile_program("outside_work.c", folder / "dynamic")
        compile_program("outside_work.c", folder / "static", "-static")
        compile_program("outside_work.c", folder / "musl", compiler="musl-gcc")
        compile_program("plain_parent.c", folder / "parent", "-static")
        compile_program("outside_victim.c", folder / "victim")
        for tool in (RUN, DUMP):
            shutil.copy(tool, folder)
        yield folder


@pytest.fixture(scope="session")
def counter(tmp_path_factory):
    return compile_program("count_signals.c", tmp_path_factory.mktemp("counter") / "counter")
