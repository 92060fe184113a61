"""Recording a running process, beside `perf record -p --call-graph dwarf`."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterator, Optional, Sequence

from figures import figure, percent_more
from markdown import print_table
from running import Failure, run
from session import Session
from targets import Row, at_least, at_most

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS, TOUR = ROOT / "bench/programs", str(ROOT / "tests/e2e/programs/libc_tour.c")
STEPS = 700_000
NONE, PERF_EVENTS, PTRACE = "none", "perf events, 1 kHz", "ptrace, 100 Hz"
PERF = "`perf record`, 1 kHz"
Attacher = Callable[[int], Sequence[str]]
MUSL_TARGET = "x86_64-unknown-linux-musl"

# Does some work for each line that it reads.
PYTHON_SERVICE = """
import json, re, sys
print(flush=True)
for _ in sys.stdin:
    for n in range(8000):
        rows = json.loads(json.dumps([{"id": i, "name": f"n{i * n}"} for i in range(50)]))
        sorted(rows, key=lambda row: re.sub("[0-4]", "", row["name"]))
    print(flush=True)
"""


def reap(process: "subprocess.Popen[bytes]") -> float:
    """Its CPU seconds, with those of its children."""
    _, process.returncode, usage = os.wait4(process.pid, 0)
    return float(usage.ru_utime + usage.ru_stime)


def cpu_seconds(command: Sequence[str], attacher: Optional[Attacher]) -> float:
    """Of the command and its recorder together."""
    target = subprocess.Popen(command)
    recorder = attacher and subprocess.Popen(attacher(target.pid), stderr=subprocess.DEVNULL)
    return reap(target) + (reap(recorder) if recorder else 0)


def info(session: Session, log: str) -> Any:
    return json.loads(run(session.prof_dump("--format=info", log)).stdout)


def measure_slowdown(session: Session, folder: str) -> Iterator[Row]:
    def prof_run(*flags: str) -> Attacher:
        return lambda pid: [f"{session.build}/prof-run", "--no-embed", "-o",
                            f"{folder}/{pid}.prof", *flags, "--pid", str(pid)]

    field: dict[str, Optional[Attacher]] = {
        NONE: None, PERF_EVENTS: prof_run("--clock=perf"), PTRACE: prof_run("--clock=timer"),
        PERF: lambda pid: ["perf", "record", "-F1000", "-e", "task-clock", "--call-graph=dwarf",
                           "-N", "-B", "-o", f"{folder}/perf.data", "-p", str(pid)]}
    command = session.program("fixed_work", STEPS)
    seconds = session.in_turns(7, {name: partial(cpu_seconds, command, attacher)
                                   for name, attacher in field.items()})
    bases = seconds.pop(NONE)
    added = {name: percent_more(values, bases) for name, values in seconds.items()}
    print_table("CPU time added from outside, with the recorder's own", ["recorder", "added"],
                [[name, figure(values).text("%")] for name, values in added.items()])
    yield at_most("slowdown from outside at 1 kHz, less perf's", 0, figure(
        ours - perfs for ours, perfs in zip(added[PERF_EVENTS], added[PERF])), " points")
    yield at_most("slowdown with ptrace at 100 Hz", 2, figure(added[PTRACE]), "%")


def attach_ms(session: Session, pid: int, log: Path) -> float:
    """Until the stream has begun, which is after the events are open and the modules are known."""
    log.unlink(missing_ok=True)
    start = time.monotonic()
    with subprocess.Popen([f"{session.build}/prof-run", "-q", "--no-embed", "-o", str(log),
                           "--pid", str(pid)]) as recorder:
        while recorder.poll() is None and not (log.exists() and log.stat().st_size > 150):
            time.sleep(0.001)
        elapsed = time.monotonic() - start
        recorder.terminate()
    return 1000 * elapsed


def measure_attaching(session: Session, folder: str) -> Iterator[Row]:
    run(["gcc", "-shared", "-xc", "/dev/null", "-o", f"{folder}/empty.so"])
    libraries = [shutil.copy(f"{folder}/empty.so", f"{folder}/{i}.so") for i in range(200)]
    with subprocess.Popen(session.program("fixed_work", 1000 * STEPS),
                          env={"LD_PRELOAD": ":".join(libraries)}) as target:
        try:
            time.sleep(0.3)
            times = [attach_ms(session, target.pid, Path(folder, "attach.prof"))
                     for _ in range(session.rounds(7))]
        finally:
            target.kill()
    yield at_most("from `--pid` to the first sample, with 200 libraries", 100, figure(times), " ms")


def build_programs(folder: str) -> dict[str, list[str]]:
    """Commands that print the CPU seconds that they have used."""
    run(["gcc", "-O2", "-static", "-pthread", TOUR, "-lm", "-o", f"{folder}/static"])
    run(["musl-gcc", "-O2", "-s", TOUR, "-o", f"{folder}/musl"])
    run(["env", "CGO_ENABLED=0", "go", "build", "-ldflags=-s -w", "-o", f"{folder}/go",
         str(PROGRAMS / "go_service.go")])
    rustc = ["rustc", "-O", str(PROGRAMS / "rust_work.rs"), "-o", f"{folder}/rust"]
    has_musl = os.path.isdir(
        run(["rustc", "--print=target-libdir", f"--target={MUSL_TARGET}"]).stdout.strip())
    run([*rustc, f"--target={MUSL_TARGET}" if has_musl else "-Ctarget-feature=+crt-static"])
    return {"static C": [f"{folder}/static", "15000"], "musl": [f"{folder}/musl", "10000"],
            "Rust for musl" if has_musl else "static Rust": [f"{folder}/rust"],
            "Go": [f"{folder}/go"]}


def record_command(session: Session, log: str, command: Sequence[str]) -> float:
    return float(run([f"{session.build}/prof-run", "-q", "-o", log, *command]).stdout)


def record_service(session: Session, log: str, pid: int, load: Callable[[], object]) -> float:
    """The CPU seconds that an otherwise idle process spends on the load."""
    clock = ~pid << 3 | 2  # as clock_getcpuclockid makes it
    with subprocess.Popen([f"{session.build}/prof-run", "-q", "-o", log, "--pid",
                           str(pid)]) as recorder:
        while recorder.poll() is None and not (os.path.exists(log) and os.path.getsize(log) > 150):
            time.sleep(0.001)
        start = time.clock_gettime(clock)
        try:
            load()
            return time.clock_gettime(clock) - start
        finally:
            recorder.terminate()


@contextmanager
def service(*command: str) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=0) as process:
        try:
            yield process
        finally:
            process.kill()


def ask(process: "subprocess.Popen[bytes]", request: bytes) -> None:
    assert process.stdin and process.stdout
    process.stdin.write(request)
    if not process.stdout.readline():
        raise Failure("the service has ended")


def judge_truth(session: Session, log: str,
                trials: dict[str, Callable[[], float]]) -> Iterator[Row]:
    """A stack with a guess in it does not count as whole."""
    table = []
    for name, trial in trials.items():
        whole, guessed, error = [], [], []
        for _ in range(session.rounds(3)):
            Path(log).unlink(missing_ok=True)
            used_s, facts = trial(), info(session, log)
            whole.append(100 * facts["whole_ns"] / facts["sampled_ns"])
            guessed.append(100 * facts["guessed_ns"] / facts["sampled_ns"])
            error.append(abs(100 * facts["sampled_ns"] / 1e9 / used_s - 100))
        table.append([name, figure(whole).text("%"), figure(guessed).text("%")])
        yield at_least(f"whole stacks, {name}", 99, figure(whole), "%")
        yield at_most(f"time sampled against time used, {name}", 3, figure(error), "%")
    print_table("Stacks from outside", ["program", "whole", "guessed"], table)


def measure_truth(session: Session, folder: str) -> Iterator[Row]:
    log, socket = f"{folder}/work.prof", f"{folder}/redis.sock"
    trials: dict[str, Callable[[], float]] = {
        name: partial(record_command, session, log, command)
        for name, command in build_programs(folder).items()}
    with service("redis-server", "--port", "0", "--unixsocket", socket, "--save", "", "--logfile",
                 os.devnull) as redis, service("/usr/bin/python3", "-c", PYTHON_SERVICE) as python:
        ask(python, b"")
        trials["redis"] = partial(record_service, session, log, redis.pid, partial(run, [
            "redis-benchmark", "-s", socket, "-t", "set,get,lpush,lpop", "-n", "200000", "-r",
            "100000", "-P", "16", "-q"]))
        trials["Python"] = partial(record_service, session, log, python.pid,
                                   partial(ask, python, b"\n"))
        yield from judge_truth(session, log, trials)


def measure(session: Session) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from measure_attaching(session, folder)
        yield from measure_slowdown(session, folder)
        yield from measure_truth(session, folder)
