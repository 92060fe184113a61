"""One toggle signal acts on a process and its descendants, once."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from attaching import children_of
from harness import RUN, Profile, compile_program, succeed
from users import free_port, open_folder, wait_until


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program("toggled_tree.c", tmp_path_factory.mktemp("tree") / "toggled_tree")


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    return compile_program("plain_parent.c", tmp_path_factory.mktemp("tree") / "parent", "-static")


class Tree:
    def __init__(self, launcher):
        self.launcher = launcher
        self.pids = [int(word) for word in launcher.stdout.readline().split()]

    def ask(self, byte="?"):
        self.launcher.stdin.write(byte)
        self.launcher.stdin.flush()
        return self.launcher.stdout.readline().strip()

    def toggle(self, pid, expected):
        os.kill(pid, signal.SIGUSR2)
        self.reach(expected)

    def reach(self, expected):
        wait_until(lambda: self.ask() == expected, 10)


@contextlib.contextmanager
def dormant(command, log, *flags):
    words = [RUN, "-q", "--no-embed", "--start=manual", "--toggle=USR2", *flags, "-o", log, "--"]
    with subprocess.Popen([*words, *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as launcher:
        yield Tree(launcher)
    assert launcher.returncode == 0


def warnings_of(log):
    return "\n".join(Profile(log).info()["warnings"])


def test_one_signal_reaches_all_descendants_and_runs_none_of_their_handlers(program, log):
    with dormant([program, "feu"], log) as tree:
        tree.toggle(tree.launcher.pid, "1h 1 1 0")
        segments = Path("/proc/sysvipc/shm")
        assert f" {tree.launcher.pid} " in segments.read_text()
        tree.toggle(tree.pids[0], "0h 0 0 0")
    # The one without the preload is recorded from outside, where that is allowed.
    assert Profile(log).info()["processes"] in (3, 4) and Profile(log).info()["complete"]
    assert f" {tree.launcher.pid} " not in segments.read_text()


def test_a_signal_to_a_descendant_leaves_its_ancestors_alone(program, log):
    with dormant([program, "ffe"], log) as tree:
        tree.toggle(tree.pids[1], "0 1h 1 1")
        time.sleep(0.25)
        assert tree.ask() == "0 1h 1 1"


def test_a_program_that_starts_during_a_recording_joins_it_and_ends_with_it(program, tmp_path):
    with dormant([program, ""], tmp_path / "%t.prof", "--duration=1200ms") as tree:
        tree.toggle(tree.pids[0], "1h")
        tree.ask("+")
        tree.reach("1h 1")
        tree.reach("0h 0")
        tree.ask("+")
        assert tree.ask() == "0h 0 0"
    log, = tmp_path.glob("*.prof")
    assert Profile(log).info()["processes"] == 2


@pytest.mark.parametrize("order", [1, -1])
def test_signalling_every_process_toggles_each_once(program, log, order):
    with dormant([program, "fe"], log) as tree:
        for expected in ("1h 1h 1h", "0h 0h 0h"):
            for pid in tree.pids[::order]:
                os.kill(pid, signal.SIGUSR2)
                time.sleep(0.13)  # so that the descendants have followed
            tree.reach(expected)


@pytest.mark.parametrize("before_waiting", ["", "input()"])
def test_the_toggle_reaches_an_unprofiled_command_that_waits_for_it(log, before_waiting):
    script = ("import os, signal as s; s.pthread_sigmask(s.SIG_BLOCK, [s.SIGUSR2])\n"
              f"print(os.getpid(), flush=True)\n{before_waiting}\n"
              "print(s.sigtimedwait([s.SIGUSR2], 20) is not None)")
    command = ["env", "-u", "LD_PRELOAD", sys.executable, "-c", script]
    with subprocess.Popen([RUN, "--toggle=USR2", "-o", log, *command], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as launcher:
        process = Path("/proc", launcher.stdout.readline().strip())
        wait_until(lambda: "State:\tS" in (process / "status").read_text())
        launcher.send_signal(signal.SIGUSR2)
        if before_waiting:
            wait_until(lambda: "ShdPnd:\t0000000000000000" not in (process / "status").read_text())
        assert launcher.communicate("\n")[0].startswith("True")


def test_the_toggle_is_kept_from_a_command_that_it_would_kill(program, log):
    with dormant(["env", "-u", "LD_PRELOAD", program, ""], log) as tree:
        tree.launcher.send_signal(signal.SIGUSR2)
        time.sleep(0.1)
        assert tree.ask() == "0"


@pytest.mark.parametrize("wrapper", [[], ["env"]], ids=["static", "static-after-exec"])
@pytest.mark.parametrize("mode", ["cpu", "heap"])
def test_the_toggle_reaches_the_children_of_a_static_command(program, parent, log, wrapper, mode):
    with dormant([*wrapper, parent, program, "e"], log, f"--mode={mode}") as tree:
        for expected in ("1 1", "0 0", "1 1"):
            tree.toggle(tree.launcher.pid, expected)


def test_the_toggle_reaches_what_a_static_command_has_become(program, parent, log):
    with dormant([parent, "exec", program, "e"], log) as tree:
        tree.toggle(tree.launcher.pid, "1h 1")


def test_the_toggle_passes_a_parent_that_hands_on_its_first_environment(program, log):
    script = ("import subprocess, sys; first = open('/proc/self/environ').read().split('\\0')\n"
              "first = dict(entry.split('=', 1) for entry in first if entry)\n"
              "subprocess.run(sys.argv[1:], env=first)")
    with dormant([sys.executable, "-c", script, program, ""], log) as tree:
        tree.toggle(tree.launcher.pid, "1")


def test_under_a_static_command_the_toggle_follows_the_schedule(program, parent, log):
    with dormant([parent, program, ""], log, "--start=now") as tree:
        tree.toggle(tree.launcher.pid, "0")
    with dormant([parent, program, ""], log, "--duration=1s") as tree:
        tree.toggle(tree.launcher.pid, "1")
        tree.reach("0")
        tree.toggle(tree.launcher.pid, "1")


@pytest.mark.needs("tracing")
def test_a_signal_to_a_static_commands_child_leaves_the_rest_alone(program, parent, log):
    with dormant([parent, program, ""], log) as tree:
        tree.toggle(tree.pids[0], "1h")
        time.sleep(0.25)
    assert Profile(log).info()["processes"] == 1


@pytest.mark.needs("tracing")
def test_a_signal_to_the_command_reaches_what_is_recorded_from_outside(program, log):
    with dormant([program, "u"], log, "--mode=wall") as tree:
        tree.toggle(tree.pids[0], "1h 0")
        wait_until(lambda: Profile(log).info()["processes"] == 2, 10)


@pytest.mark.needs("root")
def test_a_recording_that_is_split_between_logs_says_so_in_both(program, tmp_path):
    with dormant([program, "n"], tmp_path / "%t.prof") as tree:
        for _ in range(2):
            tree.toggle(tree.pids[0], "1h 1")
            tree.toggle(tree.pids[0], "0h 0")
    first, second = sorted(tmp_path.glob("*.prof"), key=lambda log: log.stem)
    assert "also holds a later recording" in warnings_of(first)
    assert "added their samples to an earlier one" in warnings_of(second)


@pytest.mark.needs("root")
def test_a_delayed_start_has_one_log_though_a_child_drops_root(program, tmp_path):
    with dormant([program, "n"], tmp_path / "%t.prof", "--start=1s", "--toggle=none") as tree:
        tree.reach("1 1")
    log, = tmp_path.glob("*.prof")
    assert Profile(log).info()["processes"] == 2 and "later recording" not in warnings_of(log)


@pytest.mark.needs("root")
@pytest.mark.parametrize("signals_workers", [False, True])
def test_the_workers_of_nginx_record_into_the_log_named_for_the_signal(tmp_path, signals_workers):
    port = free_port()
    with open_folder() as site:
        (site / "index.html").write_text("\n".join(map(str, range(5000))))
        temporary = " ".join(f"{kind}_temp_path {kind};"
                             for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (site / "conf").write_text(
            "daemon off; user nobody nogroup; worker_processes 2; pid pid; events {} http {gzip on;"
            f"access_log off; {temporary} server {{ listen 127.0.0.1:{port}; root .; }} }}")
        command = [RUN, "-q", "--no-embed", "--start=manual", "--toggle=RTMIN+3", "--duration=3s",
                   "-o", tmp_path / "all.%t.prof", shutil.which("nginx", path="/usr/sbin:/usr/bin"),
                   "-p", site, "-e", "errors", "-c", "conf"]
        with subprocess.Popen(command) as launcher:
            try:
                wait_until(lambda: list(tmp_path.glob("*.prof")))
                time.sleep(1)
                earliest = time.strftime("all.%Y%m%dT%H%M%S.prof", time.gmtime(time.time()))
                master = int((site / "pid").read_text())
                workers = children_of(master) if signals_workers else []
                for pid in [*workers, launcher.pid]:
                    os.kill(pid, signal.SIGRTMIN + 3)
                succeed(["wrk", "-t1", "-c8", "-d1s", "-HAccept-Encoding: gzip",
                         f"http://127.0.0.1:{port}/"])
            finally:
                launcher.send_signal(signal.SIGQUIT)
    log, = tmp_path.glob("*.prof")
    info = Profile(log).info()
    assert log.name >= earliest and info["processes"] == 3 and info["complete"]
    assert info["samples"] > 20 and "no right" not in warnings_of(log)
