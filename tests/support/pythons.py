"""The interpreters that the tests run, and Python's frames as a log holds them."""

import os
from pathlib import Path

import pytest

import logs
from conda import conda_program
from harness import PROGRAMS, succeed

DEBIAN = "/usr/bin/python3"
SCRIPTS = PROGRAMS / "python"

# Each of these differs from the others in how it is read. ALL_PYTHONS=1 adds the rest.
PACKAGES = ["python=3.9", "python=3.10", "python=3.12", "python=3.13", "python=3.15",
            "python-freethreading=3.14"]
if os.environ.get("ALL_PYTHONS"):
    PACKAGES += ["python=3.11", "python=3.14", "python-freethreading=3.13"]

INTERPRETERS = ["debian", *(pytest.param(name, marks=pytest.mark.conda) for name in PACKAGES)]

WITH_GIL = ["debian", *(one for one in INTERPRETERS[1:] if "freethreading" not in one.values[0])]

# conda-forge's 3.15 comes without a library.
LIBRARIES = ["debian", *(one for one in INTERPRETERS[1:] if one.values != ("python=3.15",))]


def interpreter(name):
    return DEBIAN if name == "debian" else conda_program(name, "python3")


def build_flags(python, links=True):
    """For C code that uses this interpreter's headers and, with `links`, its library."""
    headers, folder, version = succeed([
        python, "-c", "import sysconfig\n"
        "print(*sysconfig.get_config_vars('INCLUDEPY', 'LIBDIR', 'LDVERSION'))"]).split()
    return [f"-I{headers}", f"-I{headers}/internal/mimalloc", f"-L{folder}",
            f"-Wl,-rpath,{folder}", *[f"-lpython{version}"] * links]


def python_stacks(log):
    """Each stack that the log defines, as a tuple of (name, file, line) from the root."""
    streams, found = {}, set()
    for _, stream, _, payload in logs.read_chunks(Path(log).read_bytes()):
        frames, stacks = streams.setdefault(stream, ({}, {0: ()}))
        records = logs.Fields(payload)
        while records.remain():
            kind, fields = records.number(), logs.Fields(records.string())
            if kind == logs.LABEL_FRAME:
                identity = fields.number()
                frames[identity] = ((fields.text(), fields.text(), fields.number()),)
            elif kind == logs.STACK:
                first, stack = fields.number(), stacks[fields.number()]
                for index in range(fields.number()):
                    stacks[first + index] = stack = stack + frames.get(fields.number(), ())
                    found.add(stack)
    return found
