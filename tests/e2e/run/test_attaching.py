"""prof-run --pid: several processes, reused ids, runtimes, containers, logs and refusals."""

import os
import re
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

from attaching import PERF, PTRACE, attached, children_of, command_of, ready, record_rest, started
from harness import RUN, Profile, compile_program, run, sampled_time, succeed, time_in
from reuse import in_pid_namespace, replace
from users import ORDINARY, open_folder, wait_until

pytestmark = pytest.mark.needs("tracing")


@pytest.fixture(scope="module")
def work():
    with open_folder() as folder:
        shutil.copy(RUN, folder)
        yield compile_program("outside_work.c", folder / "work", "-static")


def record_while_an_id_is_reused(work, log, clock):
    with ready(work, "ready") as first, ready(work, "ready", "thread=0.1") as second, \
            attached(f"{first.pid},{second.pid}", Path(log), "--clock", clock,
                     "--hz=500") as recorder:
        reader, = children_of(recorder.pid)
        os.kill(reader, signal.SIGSTOP)  # so that it sees no moment without such a process
        stranger = replace(first, work, "deep=60")
        os.kill(reader, signal.SIGCONT)
        second.communicate("\n", 60)
        assert recorder.wait(60) == 0 and stranger.poll() is None


@pytest.mark.needs("root", "namespaces", "chosen-pids")
@pytest.mark.parametrize("clock", [PERF, PTRACE])
def test_a_reused_id_is_not_followed(work, log, clock):
    in_pid_namespace(record_while_an_id_is_reused, work, log, clock)
    stacks = Profile(log).stacks()
    assert time_in(stacks, "in_thread") > 0 and time_in(stacks, "descend") == 0
    assert time_in(stacks) < 140_000


JAVA = """public class Shop {
    static volatile long sum;
    static void crunch() { for (int i = 0; i < 500000; i++) sum += i % 7; }
    static void serve() {
        for (;; java.util.concurrent.locks.LockSupport.parkNanos(2000000)) crunch();
    }
    public static void main(String[] words) {
        new Thread(Shop::serve, "a-worker-with-a-long-name").start();
        System.out.println("ready");
    }
}"""


@pytest.fixture(scope="module")
def java(work):
    (work.parent / "Shop.java").write_text(JAVA)
    succeed(["javac", "-J-XX:TieredStopAtLevel=1", work.parent / "Shop.java"])
    return ["java", "-Xmx32m", "-XX:-UsePerfData", "-cp", work.parent, "Shop"]


@pytest.mark.parametrize("clock", [PERF, PTRACE])
def test_an_ordinary_user_sees_javas_frames(work, java, clock):
    log = work.parent / f"java-{clock}.prof"
    with ready(*java, **ORDINARY) as target:
        succeed([work.parent / "prof-run", "--pid", target.pid, "--clock", clock, "--hz=1000",
                 "--mode=wall", "--duration=500ms", "--no-embed", "-o", log], **ORDINARY)
    stacks = Profile(log).stacks("--thread=a-worker-with-a-long-name")
    assert time_in(stacks, "Shop.serve", "Shop.crunch") > 0
    assert time_in(stacks, "Shop.serve") > 0.6 * sampled_time(stacks)


@pytest.mark.parametrize("clock", [PERF, PTRACE])
def test_a_later_python_thread_has_its_frames(log, clock):
    script = ("import threading, time\ndef crunch():\n print('ready', flush=True); input()\n"
              " while time.thread_time() < 0.15: sum(range(9999))\n"
              "threading.Thread(target=crunch).start()")
    with ready(sys.executable, "-c", script) as target:
        stacks = record_rest(target, log, "--clock", clock, "--hz=500").stacks()
    assert time_in(stacks, "crunch") > 0.6 * sampled_time(stacks)


def test_a_preloaded_program_gets_two_right_profiles(tmp_path, log):
    dynamic = compile_program("outside_work.c", tmp_path / "dynamic")
    with ready(RUN, "-q", "-o", tmp_path / "own.prof", dynamic, "ready", "burn=0.2") as launcher:
        outside = record_rest(launcher, log, "--hz=500", pid=command_of(launcher.pid))
    for profile in outside, Profile(tmp_path / "own.prof"):
        assert time_in(profile.stacks(), "burn") == pytest.approx(200_000, rel=0.4)


@pytest.mark.needs("root", "namespaces")
def test_a_living_containers_root_gives_source_lines(work, tmp_path, log):
    """The host has another file at the program's path."""
    root = tmp_path / "root"
    (root / "usr/bin").mkdir(parents=True)
    shutil.copy(work, root / "usr/bin/env")
    script = ('mount --bind "$0" "$0" && cd "$0" && PATH=$PATH:/sbin pivot_root . . && '
              "exec /usr/bin/env ready burn=0.1 ready")
    with ready("unshare", "--mount", "sh", "-c", script, root) as target:
        with attached(target.pid, log, "--hz=500") as recorder:
            print(file=target.stdin, flush=True)
            target.stdout.readline()
            recorder.terminate()
            assert recorder.wait(60) == 0
        assert "burn" in Profile(log).dump() and "outside_work.c:" not in Profile(log).dump()
        Profile(log).dump("--embed-symbols", f"--sysroot=/proc/{target.pid}/root")
    assert "outside_work.c:" in Profile(log).dump()


def test_a_filter_that_matches_no_thread_is_named(work, log):
    with ready(work, "ready", "burn=0.02") as target:
        report = record_rest(target, log, "--threads=absent*").dump()
    assert "No thread matched PROFILE_THREADS=absent*" in report and "waited" not in report


def test_any_number_of_runs_may_choose_one_path(work, tmp_path, log):
    with ready(work, "ready") as target, attached(target.pid, log):
        with attached(target.pid, log):
            wait_until(lambda: len(list(log.parent.glob(f"{log.name}*"))) == 2)
            succeed([RUN, "--pid", target.pid, "--duration=10ms", "-o", log])
    assert len(list(log.parent.glob(f"{log.name}*"))) == 3


def test_a_log_that_cannot_be_written_is_said_once(work):
    with ready(work, "ready") as target:
        result = run([RUN, "--pid", target.pid, "-o", "/dev/full"])
    assert result.returncode == 1 and result.stderr.count("No space left") == 1


def test_a_log_is_kept_when_the_next_cannot_be_opened(work, tmp_path):
    folder, moved = tmp_path / "logs", tmp_path / "moved"
    folder.mkdir()
    with ready(work, "ready", "burn=0.05") as target, started(
            RUN, "-q", "--pid", target.pid, "--rotate=1s", "--hz=500", "--no-embed", "-o",
            folder / "%t.prof") as recorder:
        wait_until(lambda: any(log.stat().st_size > 150 for log in folder.iterdir()))
        folder.rename(moved)
        time.sleep(1)
        wait_until(lambda: recorder.poll() is not None or
                   "could not be opened" in Profile(max(moved.iterdir())).dump())
        moved.rename(folder)
        target.communicate("\n", 60)
        assert recorder.wait(60) == 0
    assert sum(time_in(Profile(log).stacks(), "burn") for log in folder.iterdir()) > 0


def refusal(work, target, *prefix, flags=(), **options):
    result = run([*prefix, work.parent / "prof-run", "--pid", target.pid, *flags, "--no-embed",
                  "-o", work.parent / f"refused-{target.pid}.prof"], **options)
    assert result.returncode == 1
    return result.stderr


@pytest.mark.needs("root")
def test_a_refusal_names_the_group_or_the_capability(work):
    with ready(work, "ready", **{**ORDINARY, "group": 1}) as target:
        assert re.search(r"another group \(1\); use: sudo", refusal(work, target, **ORDINARY))
        text = refusal(work, target, "setpriv", "--bounding-set=-all,+dac_override")
    assert "another user" in text and "CAP_SYS_PTRACE" in text and "sudo" not in text


@pytest.mark.needs("user-namespaces")
def test_a_refusal_names_the_user_namespace(work):
    with ready(work, "ready") as target:
        assert "outside the user namespace" in refusal(work, target, "unshare", "--map-root-user")


@pytest.mark.needs("root", "namespaces", "perf-events")
def test_a_refusal_names_the_setting(work, tmp_path):
    """Not every kernel has this level, so a private file shows it, and a filter refuses."""
    (tmp_path / "level").write_text("3\n")
    script = 'mount --bind "$0" /proc/sys/kernel/perf_event_paranoid && exec "$@"'
    confine = compile_program("perf_access.c", tmp_path / "confine", "-lseccomp")
    with ready(work, "ready") as target:
        text = refusal(work, target, "unshare", "--mount", "sh", "-c", script, tmp_path / "level",
                       confine, flags=["--clock=perf"])
    assert "perf_event_paranoid=3" in text and "sudo sysctl kernel.perf_event_paranoid=2" in text


@pytest.mark.parametrize("words",
                         [["  {0}\n  {1}\n"], ["{0}, {1},"], ["{0}\t{1}"], ["{0}", "{1}"]])
def test_ids_are_taken_as_other_tools_print_them(work, log, words):
    with ready(work, "ready") as first, ready(work, "ready") as second:
        succeed([RUN, "--pid", *(word.format(first.pid, second.pid) for word in words),
                 "--duration=1ms", "--no-embed", "-o", log])
    assert "2 processes" in Profile(log).dump()


def test_those_that_have_ended_are_named_and_the_rest_recorded(work, log):
    with ready(work, "ready") as target, started("true") as zombie:
        os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)
        result = run(["sh", "-c", 'exec "$@" --pid $$', "sh", RUN, "--duration=1ms", "--no-embed",
                      "-qo", log, "--pid", f"{zombie.pid},2147483647,{target.pid}"])
    assert result.returncode == 0 and "1 process," in Profile(log).dump()
    assert re.search(f"{zombie.pid} has ended.*no process 2147483647.*prof-run itself",
                     result.stderr, re.DOTALL)


@pytest.mark.parametrize("action", [signal.SIG_DFL, signal.SIG_IGN], ids=["plain", "nohup"])
def test_a_hangup_ends_the_recording_with_its_results(work, log, action):
    page = log.with_name("app.svg")
    with ready(work, "ready", "burn=0.03", "ready") as target, attached(
            target.pid, page.with_suffix(".prof"), "-o", page, "--hz=1000",
            preexec_fn=lambda: signal.signal(signal.SIGHUP, action)) as recorder:
        if action == signal.SIG_IGN:
            recorder.send_signal(signal.SIGHUP)
        print(file=target.stdin, flush=True)
        target.stdout.readline()
        recorder.send_signal(signal.SIGTERM if action == signal.SIG_IGN else signal.SIGHUP)
        assert recorder.wait(60) == 0
    assert "burn" in page.read_text()
