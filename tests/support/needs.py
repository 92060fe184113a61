"""The only reasons for which a test may skip: rights and abilities that a machine can lack.

A missing program is not one of them. It fails the test, and belongs in scripts/packages.d."""

import functools
import os
import resource
import socket
import struct
import tempfile
from pathlib import Path

import pytest

from harness import ROOT, compile_program, run


def is_allowed(*command):
    """Whether the system lets a command succeed. One that cannot even start is an error."""
    result = run(command)
    assert result.returncode not in (126, 127), result.stderr
    return result.returncode == 0


def own_status():
    return Path("/proc/self/status").read_text()


def can_open_perf_events():
    with tempfile.TemporaryDirectory() as folder:
        return is_allowed(compile_program("perf_access.c", f"{folder}/perf_access", "-lseccomp"))


def can_make_devices():
    with tempfile.TemporaryDirectory() as folder:
        return is_allowed("sh", "-c", 'mknod "$0" c 1 3 && : >"$0"', f"{folder}/null")


def shows_unix_peers():
    """Asks sock_diag(7) for the Unix sockets in no state, which are none."""
    request = struct.pack("=IHHIIB23x", 40, 20, 0x301, 0, 0, socket.AF_UNIX)
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, 4) as diagnostics:
            diagnostics.send(request)
            return struct.unpack_from("=16xi", diagnostics.recv(4096)) == (0,)
    except OSError:
        return False


NEEDS = {
    "root": ("root", lambda: os.geteuid() == 0),
    "sudo": ("root, or sudo without a password", lambda: has("root") or is_allowed(
        "sh", "-c", "command -v sudo && sudo -n true || exit 1")),
    "namespaces": ("the right to make mount and pid namespaces", lambda: is_allowed(
        "unshare", "--mount", "--pid", "--fork", "mount", "-t", "tmpfs", "none", "/tmp")),
    "user-namespaces": ("the right to make user namespaces",
                        lambda: is_allowed("unshare", "--user", "true")),
    "binfmt-misc": ("a binfmt_misc for each user namespace (Linux 6.7)", lambda: is_allowed(
        "unshare", "--user", "--map-root-user", "--mount",
        "mount", "-t", "binfmt_misc", "none", "/proc/sys/fs/binfmt_misc")),
    "chosen-pids": ("the right to choose the next process id",
                    lambda: os.access("/proc/sys/kernel/ns_last_pid", os.W_OK)),
    "unix-peers": ("a kernel that shows the peers of Unix sockets", shows_unix_peers),
    "devices": ("the right to make devices", can_make_devices),
    "tracing": ("the right to trace a child", lambda: is_allowed("strace", "true")),
    "setuid": ("setuid programs to take effect", lambda: "NoNewPrivs:\t0" in own_status()
               and not os.statvfs(tempfile.gettempdir()).f_flag & os.ST_NOSUID),
    "core-files": ("core files in the working directory",
                   lambda: Path("/proc/sys/kernel/core_pattern").read_text().startswith("core")
                   and resource.getrlimit(resource.RLIMIT_CORE)[1] != 0),
    "no-seccomp": ("to run under no seccomp filter", lambda: "Seccomp:\t0" in own_status()),
    "perf-events": ("perf events", lambda: has("no-seccomp") and can_open_perf_events()),
    "x86-64": ("an x86-64 processor", lambda: os.uname().machine == "x86_64"),
    "two-cpus": ("two CPUs", lambda: len(os.sched_getaffinity(0)) > 1),
    "checkout": ("a git checkout", lambda: (ROOT / ".git").exists()),
    "no-installation": ("a system without an installed libprof",
                        lambda: not Path("/usr/bin/prof-run").exists()),
}
EMULATOR_LIMIT = "cannot run under the emulator: "


@functools.cache
def has(need):
    return NEEDS[need][1]()


def require(*needs):
    """Skips the test unless the machine has all of these. `@pytest.mark.needs` does the same."""
    for need in needs:
        if not has(need):
            pytest.skip(f"needs {NEEDS[need][0]}")


def skip_under_emulator(reason):
    pytest.skip(EMULATOR_LIMIT + reason)


def is_known_reason(reason):
    return reason.startswith(EMULATOR_LIMIT) or any(
        reason == f"needs {description}" for description, _ in NEEDS.values())
