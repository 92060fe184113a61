"""Runs programs under the built profiler and reads their logs through prof-dump."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LIBPROF_BUILD", ROOT / "build"))
LIBRARY = BUILD / "libprof.so"
DUMP = BUILD / "prof-dump"
RUN = BUILD / "prof-run"
TOP = BUILD / "prof-top"
PROGRAMS = ROOT / "tests/e2e/programs"
PLUGINS = ROOT / "tests/hosts/plugins"

# A copy of libc's debug file that is quicker to read. Tests of other formats read the system's own.
QUICK_NAMES = [f"--debug-dir={folder}" for folder in BUILD.glob("tests/debug")]


def run(command, env=None, timeout=60, input=None, **options):
    """Runs a command with `env` added to a clean environment. A hang ends its process group."""
    inherited = {name: value for name, value in os.environ.items()
                 if not name.startswith(("PROFILE_", "LIBPROF_", "LD_PRELOAD", "DEBUGINFOD_"))}
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
               "errors": "surrogateescape", "start_new_session": True, **options}
    environment = {**inherited, **{name: str(value) for name, value in (env or {}).items()}}
    with subprocess.Popen([str(word) for word in command], env=environment, **options) as child:
        try:
            stdout, stderr = child.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            raise
    return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)


def succeed(command, **options):
    """Runs a command that must succeed, and returns its output."""
    result = run(command, **options)
    assert result.returncode == 0, f"{command}: status {result.returncode}\n{result.stderr}"
    return result.stdout


def compile_program(source, output, *flags, compiler=None, headers=ROOT / "include"):
    """Builds a C or C++ file, optimised and without frame pointers unless `flags` differ."""
    source = PROGRAMS / source
    compiler = compiler or ("g++" if source.suffix == ".cc" else "gcc")
    succeed([compiler, "-O2", "-g", "-fomit-frame-pointer", "-pthread", "-D_GNU_SOURCE",
             f"-I{ROOT}/tests", f"-I{headers}", source, "-o", output, *flags])
    return Path(output)


def preload(log, **settings):
    """The environment that records into `log`. `hz=99` stands for PROFILE_HZ=99."""
    return {"LD_PRELOAD": LIBRARY, "PROFILE_OUT": log,
            **{f"PROFILE_{name.upper()}": value for name, value in settings.items()}}


def record(command, log, **settings):
    """Profiles a command that must succeed in silence on stderr."""
    result = run(command, env=preload(log, **settings), cwd=Path(log).parent)
    assert (result.returncode, result.stderr) == (0, "")
    return Profile(log)


def copy_libraries(folder, *tools):
    """Puts both libraries, and `tools` beside them, where the build folder is out of reach."""
    for part in (LIBRARY, BUILD / "libprof-worker.so", *tools):
        shutil.copy(part, folder)


def record_workload(name, folder, *arguments, env=None, **settings):
    """Profiles a function of tests/support/workloads.sh in `folder`."""
    log = Path(folder) / f"{name}.prof"
    prefix = " ".join(f"{key}={value}" for key, value in preload(log, **settings).items())
    succeed(["bash", "-c", '. "$0" && "$@"', ROOT / "tests/support/workloads.sh", name, *arguments],
            env={"PROF": f"env {prefix}", **(env or {})}, cwd=folder, timeout=120)
    return Profile(log)


class Profile:
    """A log, as prof-dump shows it."""

    def __init__(self, log):
        self.log = log

    def dump(self, *options):
        return succeed([DUMP, *options, self.log])

    def info(self, *options):
        return json.loads(self.dump("--format=info", *QUICK_NAMES, *options))

    def stacks(self, *options):
        """Maps each stack, a tuple of names from root to leaf, to its microseconds."""
        lines = self.dump("--format=folded", *QUICK_NAMES, *options).splitlines()
        return {tuple(stack.split(";")): int(weight)
                for stack, weight in (line.rsplit(" ", 1) for line in lines)}


def time_in(stacks, *names):
    """The microseconds of the stacks that hold all these frames."""
    return sum(weight for stack, weight in stacks.items() if all(name in stack for name in names))


def paths_to(stacks, leaf, root="main"):
    """The distinct paths from `root` down to `leaf`."""
    return {";".join(stack[stack.index(root):stack.index(leaf) + 1])
            for stack in stacks if leaf in stack}


def sampled_time(stacks):
    """The microseconds of real samples."""
    return time_in(stacks) - sum(time_in(stacks, name)
                                 for name in ("[not sampled]", "[lost]", "[exec and loader]"))


def whole_share(stacks):
    """The share of the sampled time that has a whole stack."""
    return 1 - time_in(stacks, "[truncated]") / sampled_time(stacks)


def whole_share_under(stacks, *names):
    """The same for the stacks that hold one of these frames, or an unknown one.

    For runs that limit PROFILE_UNWIND: every module's _init and _fini have no unwind tables, and
    one tick in them is 2% of a short run."""
    return whole_share({stack: weight for stack, weight in stacks.items()
                        if {*names, "[unknown]"} & set(stack)})
