"""Long runs: windows that open alone and add up, and bounded memory."""

import shutil
import signal
import subprocess

import pytest

from harness import (LIBRARY, Profile, compile_program, copy_libraries, preload, run, sampled_time,
                     succeed, time_in, whole_share)
from users import ORDINARY, free_port, open_folder, wait_until


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program("windows.c", tmp_path_factory.mktemp("rotation") / "windows")


def windows_in(folder):
    return [Profile(log) for log in sorted(folder.glob("w.*"))]


def merged_info(windows):
    return windows[-1].info(*(window.log for window in windows[:-1]))


def test_nginx_under_load_gives_windows_that_add_up_to_its_cpu_time():
    port = free_port()
    with open_folder() as folder:
        copy_libraries(folder)
        timer = compile_program("tree_cpu_time.c", folder / "timer")
        (folder / "index.html").write_text("\n".join(map(str, range(5000))))
        temporary = " ".join(f"{kind}_temp_path {kind};"
                             for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "conf").write_text(
            f"daemon off; worker_processes 2; pid pid; events {{}} http {{ access_log off; gzip on;"
            f"{temporary} server {{ listen 127.0.0.1:{port}; root .; }} }}")
        command = [timer, "time", "env", f"LD_PRELOAD={folder}/libprof.so", "PROFILE_OUT=w.%t",
                   "PROFILE_ROTATE=1s", shutil.which("nginx", path="/usr/sbin:/usr/bin"),
                   "-p", folder, "-e", "errors", "-c", "conf"]
        with subprocess.Popen(command, cwd=folder, start_new_session=True, **ORDINARY) as server:
            pid = folder / "pid"
            wait_until(lambda: pid.exists() and pid.read_text())
            try:
                succeed(["wrk", "-t1", "-c8", "-d3s", "-HAccept-Encoding: gzip",
                         f"http://127.0.0.1:{port}/"])
            finally:
                succeed(["sh", "-c", f"kill -{int(signal.SIGQUIT)} {pid.read_text()}"])
        assert server.returncode == 0

        windows = windows_in(folder)
        infos = [window.info() for window in windows]
        assert len(windows) >= 4 and all(info["complete"] for info in infos)
        assert infos[1]["processes"] == 3 and whole_share(windows[1].stacks()) > 0.95
        cpu_ns, own_ns, sampled_ns = (sum(info[key] for info in infos)
                                      for key in ("cpu_ns", "profiler_cpu_ns", "sampled_ns"))
        assert cpu_ns + own_ns == pytest.approx(int((folder / "time").read_text()) * 1000, rel=0.03)
        assert sampled_ns == pytest.approx(cpu_ns, rel=0.15)
        merged = merged_info(windows)
        assert (merged["processes"], merged["threads"]) == (3, 3)
        assert merged["cpu_ns"] == pytest.approx(cpu_ns, rel=0.01)


def test_each_window_has_the_stacks_of_busy_and_of_sleeping_threads(program, tmp_path):
    succeed([program, 2.2], env=preload(tmp_path / "w.%t", rotate="1s", mode="wall"))
    windows = windows_in(tmp_path)
    assert len(windows) >= 3 and merged_info(windows)["threads"] == 2
    assert not [warning for warning in merged_info(windows)["warnings"] if "damaged" in warning]
    stacks = [window.stacks() for window in windows]
    assert all(time_in(part, "keep_busy") and time_in(part, "keep_still") for part in stacks[:2])
    assert sum(time_in(part, "keep_still") for part in stacks) > 2.0e6
    assert sum(map(sampled_time, stacks)) == pytest.approx(
        2 * merged_info(windows)["duration_ns"] / 1000, rel=0.15)


def test_a_later_process_joins_the_present_window(program, tmp_path):
    succeed(["sh", "-c", f"sleep 1.3; {program} 0.1; :"],
            env=preload(tmp_path / "w.%t", rotate="1s"))
    first, *later = windows_in(tmp_path)
    assert time_in(first.stacks(), "keep_busy") == 0
    assert any(time_in(window.stacks(), "keep_busy") for window in later)
    assert first.info()["start_unix_ns"] == later[-1].info()["start_unix_ns"]


def test_a_process_that_cannot_open_the_next_file_keeps_its_own(tmp_path):
    (tmp_path / "logs").mkdir()
    succeed(["sh", "-c", "mv logs moved; sleep 1.6; :"], cwd=tmp_path,
            env=preload("logs/w.%t", rotate="1s"))
    last = windows_in(tmp_path / "moved")[-1]
    assert last.info()["complete"]
    assert "could not open the next window's log (No such file" in last.dump()


def test_rotation_without_a_time_in_the_path_is_refused(tmp_path):
    result = run(["sh", "-c", "/bin/true; :"], cwd=tmp_path,
                 env={"LD_PRELOAD": LIBRARY, "PROFILE_ROTATE": "1h"})
    assert result.stderr == "libprof: PROFILE_ROTATE needs %t in PROFILE_OUT; writing one log\n"
    assert Profile(tmp_path / "prof.out").info()["processes"] == 2


def test_memory_stays_bounded_however_varied_the_stacks(tmp_path):
    varied = compile_program("varied_stacks.c", tmp_path / "varied", "-O0")
    peak_kib = int(succeed([varied], env=preload(tmp_path / "log")).split()[1])
    assert (tmp_path / "log").stat().st_size > 50_000  # a bit for each of 400,000 new frames
    assert peak_kib < 32 * 1024
