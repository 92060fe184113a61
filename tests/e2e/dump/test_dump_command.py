"""The command line, and where output goes."""

import gzip
import os
import resource
import signal
import subprocess

import pytest

from dumping import dump, refusal
from harness import DUMP, preload
from logs import Log, simple_log


@pytest.fixture
def log(tmp_path):
    return simple_log(tmp_path / "prof.out", {f"main;work{i}": 1 for i in range(200)})


@pytest.mark.parametrize("options, hint", [
    ("--bogus", "--bogus"), ("-Z", "-Z"), ("--format", "needs a value"), ("--format=png", "folded"),
    ("--tree", "--format=tree"), ("tree", "--format=tree"), ("--by-thread=1", "no value"),
    ("--pid=x", "whole number"), ("--from=soon", "1.5s"), ("--from=2 --to=1", "later"),
    ("--focus=(", "regular expression"), ("--normalize", "--diff"),
    ("--diff=prof.out --format=asm", "report"), ("--debug-dir=prof.out", "folder"),
    ("--sysroot=nowhere", "No such file"), ("-output=a.html", "write --output=a.html"),
    ("-out a.html", "write --out"), ("prof.out -vs prof.out", "write --vs"),
    ("-o --no-source", "needs a value"), ("--diff=prof.out -o a.json", "means firefox")])
def test_wrong_usage_gets_status_2_and_a_hint(log, options, hint):
    message = refusal(2, *options.split(), cwd=log.parent)
    assert hint in message and "--help" in message


def test_a_short_option_takes_its_value_in_any_usual_way(log):
    for words in (["-o=a.txt"], ["-ob.txt"], ["-o", "=c.txt"], ["--output=--no-source"]):
        assert dump(*words, cwd=log.parent).returncode == 0
    assert set(os.listdir(log.parent)) == {"a.txt", "b.txt", "=c.txt", "--no-source", "prof.out"}


def test_help_and_version_need_no_log(tmp_path):
    assert "--embed-symbols" in dump("--help", cwd=tmp_path).stdout
    assert dump("--version", cwd=tmp_path).stdout.startswith("prof-dump (libprof) ")


def test_the_ending_picks_the_format_and_the_compression(log):
    folded = dump("--format=folded", cwd=log.parent).stdout
    for name in ("a.folded", "a.folded.gz", "A.FOLDED.GZ", "a.txt"):
        assert dump("-o", name, cwd=log.parent).returncode == 0
    assert (log.parent / "a.folded").read_text() == folded
    for name in ("a.folded.gz", "A.FOLDED.GZ"):
        assert gzip.decompress((log.parent / name).read_bytes()).decode() == folded
    assert (log.parent / "a.txt").read_text().startswith("Quality: ")


def test_output_never_overwrites_an_input_or_another_log(log, tmp_path):
    before = log.read_bytes()
    (tmp_path / "link.txt").symlink_to(log)
    other = simple_log(tmp_path / "other", {"main": 1})
    assert "overwrite the input" in refusal(2, "-o", tmp_path / "link.txt", log)
    assert "overwrite the input" in refusal(2, "-o", log, "--diff", log, other)
    assert "overwrite a log" in refusal(2, "-o", log, other)
    assert log.read_bytes() == before


def test_output_never_overwrites_a_program_or_its_source(tmp_path):
    (tmp_path / "moved").mkdir()
    program, source, copy = (tmp_path / name for name in ("app", "app.py", "moved/app.py"))
    contents = {program: b"\x7fELF\2\1\1", source: b"work()\n", copy: b"work()\n"}
    for path, content in contents.items():
        path.write_bytes(content)
    recorded = Log()
    process = recorded.process()
    process.sample([process.runtime_function("work", source, 1)])
    log = recorded.save(tmp_path / "prof.out")
    assert "overwrite a program" in refusal(2, "-o", program, log)
    assert "overwrite the source" in refusal(2, "--format=source", "-o", source, log)
    assert "overwrite the source" in refusal(2, f"--source-map={tmp_path}={copy.parent}", "-o",
                                             copy, log)
    assert {path: path.read_bytes() for path in contents} == contents
    assert dump("-o", copy, log).returncode == 0  # without the map, it is only a namesake


def test_output_to_a_descriptor_keeps_what_its_file_holds(log, tmp_path):
    folded = dump("--format=folded", log).stdout
    with open(tmp_path / "job", "a") as job:
        print("earlier", file=job, flush=True)
        dump("--format=folded", "-o", "/dev/stderr", log, stderr=job)
        dump("--format=folded", "-o", f"/dev/fd/{job.fileno()}", log, pass_fds=[job.fileno()])
    assert (tmp_path / "job").read_text() == "earlier\n" + 2 * folded


def test_output_keeps_a_link_and_the_owner_of_its_file(log, tmp_path):
    link, target = tmp_path / "latest.txt", tmp_path / "target"
    link.symlink_to(target.name)
    refusal(1, "-o", link, "/dev/null")
    assert not target.exists()
    dump("-o", link, log)
    assert link.is_symlink() and "work0" in target.read_text()
    owner = (1, 1) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(target, *owner)
    dump("--format=folded", "-o", link, log)
    assert target.read_text().startswith("main;")
    assert (target.stat().st_uid, target.stat().st_gid) == owner


def test_a_warning_stays_out_of_the_output_when_stderr_is_closed(log, tmp_path):
    dump("-o", tmp_path / "out.folded", log, log, preexec_fn=lambda: os.close(2))
    assert (tmp_path / "out.folded").read_text() == dump("--format=folded", log).stdout


@pytest.mark.parametrize("number", [signal.SIGQUIT, signal.SIGXCPU])
def test_a_fatal_signal_leaves_no_file(tmp_path, number):
    def prepare():
        signal.signal(number, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    os.mkfifo(tmp_path / "log")
    with subprocess.Popen([DUMP, "-o", "out.txt", "log"], cwd=tmp_path,
                          preexec_fn=prepare) as child:
        with open(tmp_path / "log", "w"):  # the output is opened before the log
            child.send_signal(number)
    assert child.returncode == -number and os.listdir(tmp_path) == ["log"]


@pytest.mark.parametrize("name", ["out.folded", "out.folded.gz"])
def test_a_failed_write_leaves_what_was_there(log, tmp_path, name):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / name).write_text("earlier")
    assert f"{name}: File too large" in refusal(1, "-o", tmp_path / name, log,
                                                preexec_fn=limit_files)
    assert "is empty" in refusal(1, "-o", tmp_path / name, "/dev/null")
    assert (tmp_path / name).read_text() == "earlier"
    assert sorted(os.listdir(tmp_path)) == [name, "prof.out"]


def test_an_unwritable_output_is_reported(log, tmp_path):
    assert "No such file" in refusal(1, "-o", tmp_path / "missing/out.txt", log)
    with open("/dev/full", "w") as full:
        result = dump(log, stdout=full)
    assert result.returncode == 1 and "No space left" in result.stderr


def test_a_closed_pipe_ends_it_quietly(log):
    reading, writing = os.pipe()
    os.close(reading)
    result = dump(log, stdout=writing)
    os.close(writing)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_warning_into_a_closed_pipe_does_not_cost_the_output(log, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    dump("-o", tmp_path / "out.txt", log, log, stderr=writing)
    os.close(writing)
    assert "work0" in (tmp_path / "out.txt").read_text()


def test_an_exported_preload_leaves_the_log_alone(log):
    before = log.read_bytes()
    result = dump(log, env=preload(log))
    assert (result.returncode, result.stderr) == (0, "")
    assert log.read_bytes() == before and os.listdir(log.parent) == ["prof.out"]
