"""The command behaves as a job of the shell's, whoever its parent is."""

import contextlib
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from attaching import children_of, command_of, name_of, ready, recorder_of
from harness import RUN, Profile, copy_libraries, run, succeed, time_in
from needs import require
from users import open_folder, wait_until

# Not every kernel has Yama, so a private file shows its setting. tests/kernels has the real one.
SHOW_YAMA = ["unshare", "--mount", "sh", "-c", "k=/proc/sys/kernel; mount -t tmpfs none $k && "
             'mkdir $k/yama && echo 1 >$k/yama/ptrace_scope && exec "$@"', "sh"]


@pytest.fixture
def under_yama():
    require("root", "namespaces")
    return SHOW_YAMA


@pytest.fixture(params=["as-it-is", "under-yama"])
def system(request):
    return request.getfixturevalue("under_yama") if request.param == "under-yama" else []


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def state_of(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0]
    return "Z"


def tree_of(pid):
    return [pid, *(member for child in children_of(pid) for member in tree_of(child))]


def settled(job):
    wait_until(lambda: "signal-witness" in map(name_of, children_of(job.pid)))
    return job


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -TERM $$", -signal.SIGTERM),
                                            ("kill -KILL $$", -signal.SIGKILL),
                                            ("kill -KILL $PPID; exec sleep 60", -signal.SIGKILL)])
def test_it_ends_as_the_command_did(system, script, status):
    assert run([*system, RUN, "sh", "-c", script]).returncode == status


def test_a_missing_command_has_a_shells_status(system):
    result = run([*system, RUN, "./missing"])
    assert result.returncode == 127 and "cannot run ./missing" in result.stderr


def test_the_command_keeps_its_input_descriptors_and_signal_state(system):
    script = ["sh", "-c", "cat; ls /proc/$$/fd; ulimit -c; exec env -u LD_PRELOAD grep ^Sig[BI] "
              "/proc/self/status"]
    odd_state = [*system, "env", "--ignore-signal=CHLD,INT", "--block-signal=USR1"]
    assert (succeed([*odd_state, RUN, "--report", *script], input="text\n")
            == succeed([*odd_state, *script], input="text\n"))


# Real-time signals are queued, so a second one would not hide behind the first.
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_exactly_once(system, send, counter):
    with ready(*system, RUN, counter, int(signal.SIGRTMIN), process_group=0) as job:
        send(settled(job).pid, signal.SIGRTMIN)
        job.send_signal(signal.SIGRTMAX)
        assert (job.stdout.read(), job.wait()) == ("1\n", 0)


def test_a_command_that_handles_ctrl_z_gets_it_once(system, counter):
    with ready(*system, RUN, counter, int(signal.SIGTSTP), process_group=0) as job:
        os.killpg(settled(job).pid, signal.SIGTSTP)
        job.send_signal(signal.SIGRTMAX)
        assert (job.stdout.read(), job.wait()) == ("1\n", 0)


def test_stopping_continuing_and_killing_reach_the_command(system, counter):
    with ready(*system, RUN, counter, 1, process_group=0) as job:
        everyone = tree_of(settled(job).pid)
        both = (job.pid, command_of(job.pid))
        assert os.getpgid(both[1]) == job.pid
        for send, number in (os.kill, signal.SIGTSTP), (os.killpg, signal.SIGSTOP):
            send(job.pid, number)
            wait_until(lambda: all(state_of(pid) == "T" for pid in both))
            job.send_signal(signal.SIGCONT)
            wait_until(lambda: all(state_of(pid) != "T" for pid in both))
        os.killpg(job.pid, signal.SIGCONT)
        job.kill()
        wait_until(lambda: all(state_of(pid) == "Z" for pid in everyone))


def test_ctrl_c_on_a_terminal_still_gives_the_page(system):
    keyboard, terminal = pty.openpty()
    script = "test -t 0 && echo ready && exec sleep 60"
    with subprocess.Popen([*system, "env", "--default-signal=INT", "setsid", "--ctty", RUN, "-o",
                           "app.html", "sh", "-c", script],
                          stdin=terminal, stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout.readline() == "ready\n"
        os.write(keyboard, b"\x03")
        assert job.wait(30) == -signal.SIGINT
    os.close(keyboard)
    os.close(terminal)
    assert sorted(os.listdir()) == ["app.html", "app.prof"]


@pytest.mark.needs("tracing")
def test_a_stop_of_a_command_that_asks_to_be_traced_is_not_its_end(system):
    script = ("import ctypes, signal\nwhile ctypes.CDLL(None).ptrace(0, 0, 0, 0): pass\n"
              "print(flush=True); signal.raise_signal(signal.SIGSTOP)")
    words = ["sh", "-c", 'echo $$; LD_PRELOAD= exec "$@"', "sh", sys.executable, "-c", script]
    with subprocess.Popen([*system, RUN, "-q", *words], stdout=subprocess.PIPE) as launcher:
        command = int(launcher.stdout.readline())
        launcher.stdout.readline()
        wait_until(lambda: "tracing stop" in Path(f"/proc/{command}/status").read_text())
        time.sleep(0.2)
        os.kill(command, signal.SIGKILL)
        assert launcher.wait(30) == -signal.SIGKILL


@pytest.mark.parametrize("flags", [[], ["--duration=50ms"]])
def test_whoever_waits_for_prof_run_gets_the_commands_time(system, programs, flags):
    with subprocess.Popen([*system, RUN, "-q", "--no-embed", *flags, programs / "dynamic",
                           "burn=0.4"]) as job:
        _, status, usage = os.wait4(job.pid, 0)
    assert status == 0 and usage.ru_utime + usage.ru_stime >= 0.4


def test_a_toggle_for_the_commands_parent_reaches_prof_run(system, programs):
    script = (f"(kill -USR2 $PPID); until test -s prof.out; do sleep 0.05; done; "
              f"{programs}/dynamic burn=0.1")
    succeed([*system, RUN, "--start=manual", "--toggle=USR2", "sh", "-c", script])
    assert time_in(Profile("prof.out").stacks(), "burn") > 0


def test_the_command_outlives_a_killed_recorder(system):
    with ready(*system, RUN, "-q", "sh", "-c", "echo ready; read -r line; exit 7") as job:
        os.kill(recorder_of(job.pid), signal.SIGKILL)
        job.communicate("\n", 30)
    assert job.returncode == 7


def test_under_yama_the_recorder_is_an_ancestor_of_the_command(under_yama, counter):
    with ready(*under_yama, RUN, counter, 1) as job:
        assert command_of(job.pid) in tree_of(recorder_of(job.pid))


@pytest.mark.parametrize("most", [2, 3, 4])
def test_under_yama_the_command_runs_with_few_processes_to_spare(under_yama, most):
    lone_user = 61000 + most
    with open_folder() as folder:
        copy_libraries(folder, RUN)
        result = run([*under_yama, "setpriv", f"--reuid={lone_user}", "prlimit", f"--nproc={most}",
                      "--", folder / RUN.name, "-q", "--no-embed", "-o", folder / "few.prof",
                      "sh", "-c", "exit 7"])
    assert result.returncode == 7, result.stderr
