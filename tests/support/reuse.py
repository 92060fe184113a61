"""Gives a process's id to a stranger, in a pid namespace where nothing else can take it."""

import os
import subprocess
import sys
from pathlib import Path

from harness import BUILD, succeed


def in_pid_namespace(function, *arguments):
    """Calls a function of a test's module there, with its arguments as strings."""
    call = (f"import sys; sys.path[:0] = {sys.path!r}; import {function.__module__} as module; "
            f"module.{function.__name__}(*sys.argv[1:])")
    return succeed(["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", sys.executable,
                    "-B", "-c", call, *arguments], env={"LIBPROF_BUILD": BUILD})


def replace(process, *command):
    """Kills the process, and starts the command under its id."""
    assert os.getpid() == 1
    process.kill()
    process.wait()
    Path("/proc/sys/kernel/ns_last_pid").write_text(str(process.pid - 1))
    stranger = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert stranger.pid == process.pid
    return stranger
