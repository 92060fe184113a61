"""prof-top on a running process."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import RUN, TOP, compile_program, run, succeed
from needs import require
from reuse import in_pid_namespace, replace
from terminals import Terminal
from users import ORDINARY, open_folder, wait_until

pytestmark = pytest.mark.needs("tracing")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = tmp_path_factory.mktemp("target") / "target.c"
    source.write_text("""#include <sys/prctl.h>
        #include <unistd.h>
        static volatile int sink;
        __attribute__((noinline)) void spin(void) { for (int i = 0; i < 2000000; i++) sink++; }
        int main(void) {
            prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
            if (write(1, "+", 1) == 1) for (;;) { spin(); usleep(5000); }
        }""")
    return compile_program(source, source.with_suffix(""))


@pytest.fixture
def target(program):
    with subprocess.Popen([program], stdout=subprocess.PIPE) as child:
        child.stdout.read(1)
        yield child
        child.kill()


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "100%p").mkdir()
    return tmp_path / "100%p"


def descendants(pid):
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
                for child in (task / "children").read_text().split()]
    return children + [later for child in children for later in descendants(child)]


def runs(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return not re.search(r"State:\s*[ZX]", Path(f"/proc/{pid}/status").read_text())
    return False


@pytest.mark.parametrize("ending", ["q", "kill"])
def test_nothing_is_left_behind_and_the_target_runs_on(target, scratch, ending):
    with Terminal([TOP, "-d", "100ms", target.pid], env={"TMPDIR": str(scratch)}) as terminal:
        terminal.shows(f"Live: pid {target.pid}", "spin", "main")
        folder, = scratch.iterdir()
        assert folder.stat().st_mode & 0o777 == 0o700
        helpers = descendants(terminal.child.pid)
        assert len(helpers) >= 2
        if ending == "q":
            assert terminal.press("q").status() == 0 and not folder.exists()
        else:
            terminal.child.send_signal(signal.SIGKILL)
        terminal.until(lambda: not folder.exists() and not any(map(runs, helpers)))
    assert re.search(r"State:\s*[RS]", Path(f"/proc/{target.pid}/status").read_text())


def test_a_log_that_outgrows_its_space_is_begun_anew_and_the_end_is_shown(target, scratch):
    with Terminal([TOP, "-d", "100ms", target.pid], env={"TMPDIR": str(scratch)}) as terminal:
        terminal.shows("spin")
        log, = scratch.glob("*/*")
        terminal.child.send_signal(signal.SIGSTOP)
        recorder = descendants(terminal.child.pid)[1]
        with open(log, "ab") as file:
            os.posix_fallocate(file.fileno(), 0, 65 << 20)
        terminal.until(lambda: not runs(recorder))
        terminal.child.send_signal(signal.SIGCONT)
        terminal.until(lambda: not log.exists() and
                       any(new.stat().st_size > 0 for new in scratch.glob("*/*")))
        target.kill()
        assert terminal.shows("Ended").press("q").status() == 0


def test_one_table_of_wall_clock_time(target):
    table = succeed([TOP, "--window", "500ms", "--mode", "wall", target.pid])
    assert "ast 500 ms" in table and "nanosleep" in table and "waiting" in table


def test_a_refusal_is_passed_on(target, scratch):
    result = run([TOP, "--hz", "many", target.pid], env={"TMPDIR": scratch})
    assert result.returncode == 1 and re.match("prof-top: .*many", result.stderr)
    assert list(scratch.iterdir()) == []


def test_a_refusal_is_passed_on_when_input_is_closed(target):
    result = run(["sh", "-c", 'exec "$@" <&-', "sh", TOP, "--hz", "many", target.pid])
    assert result.returncode == 1 and "many" in result.stderr


def test_exported_settings_do_not_put_the_recording_off(target):
    table = succeed([TOP, "--window", "200ms", "--clock", "auto", target.pid], timeout=20,
                    env={"PROFILE_START": "1h", "PROFILE_DURATION": "1ms"})
    assert "Live" in table and "Last 200 ms" in table


@pytest.mark.needs("root")
def test_a_process_that_is_left_out_is_named(target):
    with open_folder() as folder, subprocess.Popen(["sleep", "60"], **ORDINARY) as own:
        try:
            top, _ = shutil.copy(TOP, folder), shutil.copy(RUN, folder)
            table = succeed([top, "--window", "100ms", f"{own.pid},{target.pid}"], **ORDINARY,
                            env={"TMPDIR": folder})
            alone = run([top, target.pid], env={"TMPDIR": folder}, **ORDINARY)
        finally:
            own.kill()
    assert f"! process {target.pid} cannot be recorded: it belongs to another user" in table
    assert alone.returncode == 1 and alone.stderr.endswith(f"use: sudo prof-top {target.pid}\n")


def begin_anew_while_an_id_is_reused(program, scratch):
    first, second = (subprocess.Popen([program], stdout=subprocess.PIPE) for _ in range(2))
    assert first.stdout.read(1) and second.stdout.read(1)
    with Terminal([TOP, "-d", "100ms", f"{first.pid},{second.pid}"],
                  env={"TMPDIR": scratch}) as terminal:
        terminal.shows(f"(pid {first.pid})", f"(pid {second.pid})")
        terminal.child.send_signal(signal.SIGSTOP)
        recorder = descendants(terminal.child.pid)[1]
        with open(next(Path(scratch).glob("*/*")), "ab") as file:
            os.posix_fallocate(file.fileno(), 0, 65 << 20)
        wait_until(lambda: not runs(recorder))
        replace(first, program)
        terminal.child.send_signal(signal.SIGCONT)
        terminal.shows("Live", "spin", f"(pid {second.pid})", without=[f"(pid {first.pid})"])
        second.kill()
        terminal.shows("Ended", without=[f"(pid {first.pid})"])


@pytest.mark.needs("root", "namespaces", "chosen-pids")
def test_a_new_start_does_not_follow_a_reused_id(program, scratch):
    in_pid_namespace(begin_anew_while_an_id_is_reused, program, scratch)


@pytest.mark.parametrize("way", ["preload", "outside"])
def test_a_process_without_samples_shows_its_time(tmp_path, log, way):
    """The library's signal is blocked behind its back, and ptrace keeps off a traced process."""
    source = tmp_path / "hidden.c"
    source.write_text("""#include <sys/prctl.h>
        #include <sys/ptrace.h>
        #include <signal.h>
        #include <stdio.h>
        #include <ucontext.h>
        #include <unistd.h>
        static volatile int sink, is_hidden;
        int main(int count, char **words) {
            ucontext_t context;
            prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
            getcontext(&context);
            if (!is_hidden++ && sigaddset(&context.uc_sigmask, SIGPROF) == 0) setcontext(&context);
            if (count > 1 && (getchar() == EOF || ptrace(PTRACE_TRACEME, 0, 0, 0))) return 1;
            for (;; usleep(10000)) for (int i = 0; i < 1000000; i++) sink++;
        }""")
    hidden = compile_program(source, tmp_path / "hidden")
    with contextlib.ExitStack() as stack:
        def start(*command):
            process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
            stack.callback(process.kill)
            return process
        if way == "preload":
            start(RUN, "-q", "-o", log, hidden)
        else:
            require("x86-64")
            traced = start(hidden, "traced")
            start(RUN, "-q", "-o", log, "--clock=timer", "--pid", str(traced.pid))
            wait_until(lambda: log.exists() and log.stat().st_size > 150)
            os.write(traced.stdin.fileno(), b"+")
        with Terminal([TOP, "-d", "100ms", "-w", "1s", log]) as terminal:
            terminal.shows("Live", "Last 1.00 s", "\n0 samples", "100% not sampled")
            size = log.stat().st_size
            terminal.until(lambda: log.stat().st_size > size).shows("[not sampled]")
