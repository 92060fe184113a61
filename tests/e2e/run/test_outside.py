"""Recording from outside: running processes, and programs that the library cannot get into."""

import os
import pty
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest

from attaching import (PERF, PTRACE, about, attached, children_of, ready, record_rest,
                       recorder_of, thread_states)
from harness import (RUN, Profile, compile_program, paths_to, run, sampled_time, succeed,
                     time_in, whole_share)
from users import ORDINARY, wait_until

pytestmark = pytest.mark.needs("tracing")
KILL_ROUNDS = int(os.environ.get("LIBPROF_KILL_ROUNDS", 4))


@pytest.mark.parametrize("clock", [PERF, PTRACE])
def test_new_threads_children_and_programs_are_followed(programs, log, clock):
    with ready(programs / "dynamic", "kernel=0.1", "ready", "thread=0.2", "child=0.2", "exec",
               programs / "static", "deep=0.2", "nap=0.15") as target:
        stacks = record_rest(target, log, "--clock", clock, "--hz=500").stacks()
    assert [time_in(stacks, name) for name in ("in_thread", "in_child", "descend", "in_kernel")] \
        == [about(0.2, 0.5), about(0.2, 0.5), about(0.2, 0.5), 0]
    assert time_in(stacks) == about(0.6, 0.15)
    deep = {stack: weight for stack, weight in stacks.items() if "descend" in stack}
    assert time_in(deep, "main") > 0.5 * time_in(deep)
    assert all("main" in stack or "[truncated]" in stack for stack in deep)


@pytest.mark.needs("perf-events")
def test_a_stack_pointer_below_the_stacks_mapping_gives_whole_stacks(tmp_path, log):
    program = compile_program("untouched_frame.c", tmp_path / "app", "-static",
                              "-fno-stack-clash-protection")
    succeed([RUN, "-q", "--no-embed", "-o", log, program])
    stacks = Profile(log).stacks()
    assert time_in(stacks, "main", "in_large_frame") > 0.5 * time_in(stacks, "in_large_frame")


def test_a_child_that_is_there_already_counts_from_now(programs, log):
    script = f"{programs}/static burn=0.3 ready thread=0.2; true"
    with ready("sh", "-c", script) as target:
        stacks = record_rest(target, log).stacks()
    assert time_in(stacks, "in_thread") > 0 and time_in(stacks) == about(0.2)


@pytest.mark.parametrize("clock", [PERF, PTRACE])
def test_wall_mode_shows_where_it_waits(programs, log, clock):
    with ready(programs / "musl", "ready", "nap=0.3") as target:
        stacks = record_rest(target, log, "--clock", clock, "--mode=wall").stacks()
    assert time_in(stacks, "main", "take_nap", "[waiting]") == about(0.3, 0.5)


@pytest.mark.parametrize("clock", [PERF, PTRACE])
def test_pythons_frames_are_shown(log, clock):
    script = ("import time\ndef crunch():\n while time.process_time() < 0.35: sum(range(9999))\n"
              "print('ready', flush=True); input(); crunch()")
    with ready(sys.executable, "-c", script) as target:
        stacks = record_rest(target, log, "--clock", clock).stacks()
    assert time_in(stacks, "crunch") > 0.6 * sampled_time(stacks)


@pytest.mark.parametrize("clock", [PERF, PTRACE])
def test_javascripts_frames_are_shown(log, clock):
    script = ("function crunch() { let sum = 0; for (let i = 0; i < 1e6; i++) sum += i % 7; }"
              "console.log('ready'); process.stdin.on('data', function serve() {"
              "const start = process.cpuUsage(); while (process.cpuUsage(start).user < 4e5) "
              "crunch(); })")
    with ready("node", "-e", script) as target:
        stacks = record_rest(target, log, "--clock", clock).stacks()
    assert time_in(stacks, "serve") > 0.5 * sampled_time(stacks)


@pytest.mark.needs("perf-events", "root")
@pytest.mark.parametrize("program", ["dynamic", "musl"])  # whose code does not show the call
def test_kernel_functions_have_names(programs, log, program):
    with ready(programs / program, "ready", "kernel=0.8") as target:
        stacks = record_rest(target, log).stacks()
    assert time_in(stacks, "in_kernel", "[sys read]", "vfs_read", "[kernel]") > 0


@pytest.mark.parametrize("clock", [PERF, PTRACE])
def test_killing_prof_run_leaves_the_target_correct(programs, tmp_path, clock):
    chance = random.Random(1)
    with ready(programs / "victim") as target:
        for number in range(KILL_ROUNDS):
            log = tmp_path / f"{number}.prof"
            with attached(target.pid, log, "--clock", clock, "--hz=2000",
                          start_new_session=True) as recorder:
                time.sleep(chance.uniform(0, 0.1))
                os.killpg(recorder.pid, signal.SIGKILL)
                recorder.stdout.read()  # until the recorder's own process has ended too
            assert not thread_states(target.pid) & {"t", "T"}
        assert target.communicate("", 60)[0] == "0 0 0\n"


@pytest.mark.needs("root", "namespaces")
def test_a_container_has_names_from_its_own_deleted_file(programs, tmp_path, log):
    (tmp_path / "root").mkdir()
    shutil.copy(programs / "static", tmp_path / "root/app")
    with ready("unshare", "--mount", "--pid", "--kill-child", "chroot", tmp_path / "root", "/app",
               "ready", "burn=0.2") as target:
        (tmp_path / "root/app").unlink()
        stacks = record_rest(target, log, pid=children_of(target.pid)[0]).stacks()
    assert paths_to(stacks, "burn") == {"main;take_step;burn"}


def test_duration_rotation_and_progress(programs, tmp_path):
    terminal, other_end = pty.openpty()
    with ready(programs / "dynamic", "ready") as target:
        result = run([RUN, "--pid", target.pid, "--duration=1300ms", "--rotate=1s", "--mode=wall",
                      "-o", tmp_path / "%t.prof"], stderr=other_end)
        assert result.returncode == 0 and target.poll() is None
    assert b"recording 1 process" in os.read(terminal, 4096)
    assert len(list(tmp_path.glob("*.prof"))) == 2


@pytest.mark.needs("root")
def test_a_refusal_names_its_rule(programs):
    with ready(programs / "dynamic", "ready") as target:
        result = run([programs / "prof-run", "--pid", target.pid, "-o", programs / "refused.prof"],
                     **ORDINARY)
    assert result.returncode == 1 and "another user" in result.stderr and "sudo" in result.stderr


@pytest.mark.needs("perf-events", "x86-64")
def test_ptrace_serves_where_a_filter_refuses_perf_events(programs, tmp_path, log):
    confined = [compile_program("perf_access.c", tmp_path / "confine", "-lseccomp"), RUN, "-o", log]
    command = [programs / "static", "burn=0.2"]
    succeed([*confined, *command])
    assert list(Profile(log).info()["clocks"]) == ["ptrace"]
    result = run([*confined, "--clock=perf", *command])
    assert result.returncode == 0 and result.stderr.count("refused by a seccomp filter") == 1


@pytest.mark.needs("root", "namespaces")
def test_no_path_leads_out_of_the_targets_root(programs, tmp_path, log):
    """Its debug file would be outside, behind a link that only our root makes sense of."""
    root = tmp_path / "root"
    root.mkdir()
    flags = ["-static", "-fno-asynchronous-unwind-tables"]
    whole = compile_program("outside_work.c", tmp_path / "app.debug", *flags)
    succeed(["objcopy", "--strip-debug", f"--add-gnu-debuglink={whole}", whole, root / "app"])
    (root / "app.debug").symlink_to(whole)
    with ready("unshare", "--mount", "chroot", root, "/app", "ready", "burn=0.1") as target, \
            attached(target.pid, log, "--verbose", stderr=subprocess.PIPE) as recorder:
        target.communicate("\n", 60)
        attempts = [line for line in recorder.stderr if "/app.debug: " in line]
    assert attempts and not any(line.endswith("found\n") for line in attempts)


@pytest.mark.parametrize("words", [["--pid=x"], ["--pid=1,,2"], ["--pid=0"],
                                   ["--pid=2147483647", "true"],
                                   ["--pid=2147483647", "--mode=heap"]])
def test_wrong_usage_is_refused(words, tmp_path):
    assert run([RUN, *words], cwd=tmp_path).returncode == 2


def test_a_missing_process_is_an_error(tmp_path):
    result = run([RUN, "--pid=2147483647"], cwd=tmp_path)
    assert (result.returncode, result.stderr) == (1, "prof-run: there is no process 2147483647\n")


@pytest.mark.parametrize("clock", [PERF, PTRACE])
@pytest.mark.parametrize("name", ["static", "musl"])
def test_a_command_is_recorded_unasked(programs, log, name, clock):
    result = run([RUN, "-q", "-o", log, "--clock", clock, programs / name, "burn=0.15",
                  "thread=0.1"])
    assert (result.returncode, result.stderr) == (0, "")
    stacks = Profile(log).stacks()
    assert time_in(stacks, "main", "take_step", "burn") > 0 and whole_share(stacks) > 0.8


def test_no_time_counts_twice_in_a_mixed_tree(programs, log):
    dynamic, static = programs / "dynamic", programs / "static"
    script = (f"{dynamic} thread=0.2 exec {static} deep=0.3 exec {dynamic} kernel=0.2; "
              f"{programs}/musl burn=0.2; true")
    succeed([RUN, "-o", log, "sh", "-c", script])
    stacks = Profile(log).stacks()
    assert all(time_in(stacks, name) > 0 for name in ("in_thread", "descend", "in_kernel"))
    assert time_in(stacks) == about(0.92, 0.12)


@pytest.mark.parametrize("name", ["static", "dynamic"])
def test_a_program_with_a_cleared_environment_is_recorded_once(programs, log, name):
    dynamic = programs / "dynamic"
    succeed([RUN, "-o", log, "sh", "-c",
             f"{dynamic} burn=0.2 exec /usr/bin/env -i {programs / name} thread=0.3; true"])
    stacks = Profile(log).stacks()
    assert time_in(stacks, "in_thread") > 0 and time_in(stacks) == about(0.5, 0.12)


@pytest.mark.needs("root", "setuid")
def test_root_records_a_setuid_program(programs, log):
    program = shutil.copy(programs / "dynamic", programs / "setuid")
    shutil.chown(program, "daemon")
    program.chmod(0o4755)
    assert run([RUN, "-o", log, program, "thread=0.2"]).returncode == 0
    assert time_in(Profile(log).stacks(), "in_thread") > 0
    later = log.with_name("later.prof")
    with ready(programs / "dynamic", "ready", "exec", program, "thread=0.3") as target:
        assert time_in(record_rest(target, later).stacks(), "in_thread") > 0


@pytest.mark.needs("root", "namespaces")
def test_a_static_programs_file_system_can_be_unmounted_at_its_end(programs, tmp_path, log):
    (tmp_path / "mounted").mkdir()
    succeed([RUN, "-o", log, "unshare", "--mount", "sh", "-ec",
             f"mount -t tmpfs none mounted; cp {programs}/static mounted; "
             "mounted/static nap=0.5 burn=0.05; umount mounted"], cwd=tmp_path)
    assert time_in(Profile(log).stacks(), "take_step", "burn") > 0


@pytest.mark.needs("perf-events")
def test_a_wrappers_static_program_that_is_found_late_has_its_start_explained(programs, log):
    with ready(RUN, "--no-embed", "-o", log, "sh", "-c",
               f"echo ready; read line; exec {programs}/static burn=0.1 ready") as launcher:
        recorder = recorder_of(launcher.pid)
        os.kill(recorder, signal.SIGSTOP)
        try:
            print(file=launcher.stdin, flush=True)
            assert launcher.stdout.readline() == "ready\n"
        finally:
            os.kill(recorder, signal.SIGCONT)
        wait_until(lambda: Profile(log).info()["cpu_ns"] > 50_000_000)
        launcher.communicate("\n")
    assert "before prof-run found them" in str(Profile(log).info()["notes"])


def test_prof_run_does_not_wait_for_ever_for_its_recorder(programs, log):
    with ready(RUN, "-o", log, programs / "dynamic", "ready", stderr=subprocess.PIPE) as command:
        recorder = recorder_of(command.pid)
        os.kill(recorder, signal.SIGSTOP)
        try:
            print(file=command.stdin, flush=True)
            assert command.wait(60) == 0 and "is stuck" in command.stderr.readline()
        finally:
            os.kill(recorder, signal.SIGKILL)


@pytest.mark.parametrize("clock", [PERF, PTRACE])
def test_a_tracer_in_the_tree_still_works(programs, log, clock):
    result = run([RUN, "-q", "-o", log, "--clock", clock, "strace", "-e", "trace=exit_group",
                  programs / "static", "burn=0.1"])
    assert result.returncode == 0 and "exit_group(0)" in result.stderr


@pytest.mark.needs("root", "namespaces")
def test_a_proc_of_another_namespace_is_not_believed(programs, log):
    """The command has the same id in its namespace as the static program has in /proc."""
    inner = f"unshare --pid --fork {RUN} -q -o {log}"
    result = run(["unshare", "--pid", "--fork", "--mount-proc", "sh", "-c",
                  f"{programs}/static nap=60 & {inner} {programs}/dynamic burn=0.1; "
                  f"{inner}.static {programs}/static"])
    assert result.returncode == 0 and result.stderr.count("needs a /proc") == 1
    assert "static" not in Profile(log).dump()


@pytest.mark.needs("x86-64")
def test_a_filter_that_kills_leaves_no_core_file_of_the_recorder(programs, tmp_path, log):
    filtered = compile_program("filtered.c", tmp_path / "filtered", "-lseccomp")
    confined = ["sh", "-c", 'ulimit -c "$(ulimit -H -c)"; exec "$@"', "sh", filtered,
                "kill=openat2 ptrace", "--", RUN, "-q", "--clock=timer", "-o", log]
    result = run([*confined, programs / "dynamic", "nap=0.1"], cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    result = run([*confined, programs / "static"], cwd=tmp_path)
    assert result.returncode == 0 and "ptrace is refused by a seccomp filter" in result.stderr
    assert not list(tmp_path.glob("core*"))


@pytest.mark.needs("perf-events")
def test_a_stack_that_is_cut_at_its_seam_does_not_blame_the_limit(programs, log):
    with ready(programs / "dynamic", "ready", "deep=0.05", "ready") as target, \
            attached(target.pid, log, "--clock=perf") as recorder:
        reader, = children_of(recorder.pid)
        os.kill(reader, signal.SIGSTOP)
        try:
            print(file=target.stdin, flush=True)
            target.stdout.readline()
            time.sleep(0.05)
        finally:
            os.kill(reader, signal.SIGCONT)
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(60) == 0
    report = Profile(log).dump()
    assert "deeper than a perf event copies" in report and "PROFILE_STACK_LIMIT" not in report


def test_a_debug_file_of_holes_is_not_read(tmp_path, log):
    flags = ["-static", "-fno-asynchronous-unwind-tables", "-Wl,--build-id=none"]
    whole = compile_program("outside_work.c", tmp_path / "app.debug", *flags)
    succeed(["objcopy", "--strip-debug", f"--add-gnu-debuglink={whole}", whole, tmp_path / "app"])
    os.truncate(whole, 16 << 30)
    result = run([RUN, "--verbose", "-o", log, tmp_path / "app", "burn=0.1"])
    whole.unlink()
    assert result.returncode == 0 and "app.debug: empty, or nearly all holes" in result.stderr


@pytest.mark.parametrize("kind", ["dynamic", "static"])
def test_a_program_with_a_newline_in_its_path_has_its_lines(programs, tmp_path, kind):
    program, log = shutil.copy(programs / kind, tmp_path / "two\nlines\n"), tmp_path / "log"
    succeed([RUN, "--no-embed", "-o", log, "--", program, "burn=0.1"])
    names = {module["path"]: module["names"] for module in Profile(log).info()["modules"]}
    assert names.get(rf"{tmp_path}/two\x0alines\x0a") == "lines", names
