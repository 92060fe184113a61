from pathlib import Path

import pytest

from harness import compile_program


@pytest.fixture(scope="session")
def on_loopback(tmp_path_factory):
    """The environment for debuginfod and mpirun, which would listen on every address."""
    return {"LD_PRELOAD": compile_program(Path(__file__).parent / "programs/bind_loopback.c",
                                          tmp_path_factory.mktemp("bind") / "loopback.so",
                                          "-shared", "-fPIC")}
