"""Fixtures that the tests of other architectures share."""

import pytest

from machines import MACHINES


@pytest.fixture(params=MACHINES)
def machine(request):
    return MACHINES[request.param]


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.prof"
