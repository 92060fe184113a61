"""prof-run: from a command to a log or a result, without getting in the command's way."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, DUMP, LIBRARY, RUN, Profile, compile_program, run, succeed, time_in
from users import ORDINARY, open_folder


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    return compile_program("call_chain.c", tmp_path_factory.mktemp("run") / "chain")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextlib.contextmanager
def started(*arguments, **options):
    """prof-run, once its command has said that it is ready."""
    options = {"stdout": subprocess.PIPE, "start_new_session": True, **options}
    with subprocess.Popen([RUN, *map(str, arguments)], text=True, **options) as job:
        try:
            assert job.stdout.readline() == "ready\n"
            yield job
        finally:
            job.kill()


def test_a_log_keeps_its_names_through_a_rebuild(chain):
    shutil.copy(chain, "app")
    result = run([RUN, "-o", "my log", "./app"])
    assert (result.returncode, result.stdout) == (0, "")
    assert re.fullmatch("prof-run: the log is 'my log'; read it with: .*prof-dump 'my log'\n",
                        result.stderr)
    succeed([RUN, "--no-embed", "-o", "bare.prof", "./app"])
    compile_program("call_chain.c", "app", "-O1")
    assert time_in(Profile("my log").stacks(), "outer", "inner") > 0
    assert time_in(Profile("bare.prof").stacks(), "outer", "inner") == 0


def test_every_setting_has_a_flag():
    table = run(["true"], env={"LD_PRELOAD": LIBRARY, "PROFILE_HELP": "1"}).stderr
    names = set(re.findall(r"PROFILE_(\w+)=", table)) - {"HELP"}
    flags = set(re.findall(r"--([\w-]+)", succeed([RUN, "--help"])))
    assert names and {name.lower().replace("_", "-") for name in names} <= flags


def test_flags_outrank_variables():
    succeed([RUN, "--hz", "2kHz", "--stack-limit=64k", "true"],
            env={"PROFILE_HZ": 99, "PROFILE_CLOCK": "timer"})
    info = Profile("prof.out").info()
    assert (info["hz"], info["settings"]["clock"]) == (2000, "timer")
    assert info["settings"]["stack_limit"] == "64k"


@pytest.mark.parametrize("arguments, status, words", [
    (["--hz", "0"], 2, "--hz takes a rate"),
    (["--duration", "1,500s"], 2, "two ways"),
    (["--mode="], 2, "--mode takes cpu, wall, heap"),
    (["--nonsense"], 2, "no option --nonsense"),
    (["--quiet=1"], 2, "--quiet takes no value"),
    (["-output=a.html"], 2, "write --output=a.html"),
    (["-hz", "99"], 2, "write --hz"),
    (["-o", "--report"], 2, "-o needs a value before --report"),
    (["-o", "a.%z"], 2, "--out takes a path"),
    (["--rotate", "1s"], 2, "needs %t"),
    (["--report", "-o", "/dev/null"], 2, "not a regular file"),
    (["-o", "absent/a.prof"], 1, "cannot write absent/a.prof"),
    (["-o", "."], 1, "is a folder"),
    (["./absent"], 127, "cannot run ./absent"),
    (["/etc/passwd"], 126, "Permission denied"),
])
def test_bad_input_is_named_before_anything_runs(arguments, status, words):
    result = run([RUN, *arguments, "touch", "ran"])
    assert result.returncode == status and words in result.stderr
    assert not os.listdir()


def test_nothing_runs_if_the_logs_path_holds_another_file(tmp_path):
    (tmp_path / "notes").write_text("mine")
    result = run([RUN, "-o", tmp_path / "notes", "touch", "ran"])
    assert result.returncode == 1 and "it is not a libprof log" in result.stderr
    assert (tmp_path / "notes").read_text() == "mine" and not os.path.exists("ran")


def test_other_preloads_stay_and_ours_is_there_once():
    preloads = succeed([RUN, "printenv", "LD_PRELOAD"], env={"LD_PRELOAD": f"{LIBRARY} libz.so.1"})
    by_platform = LIBRARY.parent.resolve() / "platforms/$PLATFORM/libprof.so"  # after a cross build
    assert preloads in (f"libz.so.1:{LIBRARY.resolve()}\n", f"libz.so.1:{by_platform}\n")
    assert Profile("prof.out").info()["processes"] == 1


@pytest.mark.parametrize("name", ["a.folded", "a.pb.gz", "a.speedscope.json", "a.json.gz"])
def test_an_exports_ending_makes_that_export_beside_the_log(name, chain):
    succeed([RUN, "-o", name, chain])
    succeed([DUMP, "-o", f"again.{name}", "a.prof"])
    assert Path(name).read_bytes() == Path(f"again.{name}").read_bytes()


def test_the_report_covers_this_runs_logs_and_no_others(chain):
    succeed([RUN, "-o", "a.%p.prof", "true"])
    result = run([RUN, "--report", "-o", "a.%p.prof", "sh", "-c", f"{chain}; {chain}; true"])
    assert "inner" in result.stderr and "the 3 logs are a.*.prof" in result.stderr


def test_a_log_on_redirected_output_is_found_by_its_file():
    with open("redirected", "w") as output:
        result = run([RUN, "-o", "/dev/stdout", "true"], stdout=output)
    assert result.stderr.startswith(f"prof-run: the log is {Path('redirected').resolve()};")


def test_a_run_beside_a_live_one_names_its_own_log(counter):
    with started(counter, 1):
        result = run([RUN, "true"])
    assert re.search(r"prof-run: the log is prof\.out\.\d+;", result.stderr)


def test_a_static_parents_children_share_one_log(chain):
    parent = compile_program("run_each.c", "parent", "-static").resolve()
    result = run([RUN, parent, "/", chain, chain])
    assert result.returncode == 0 and Profile("prof.out").info()["processes"] >= 2
    assert not list(Path().glob("prof.out.*"))


def make_static():
    compile_program("call_chain.c", "app", "-static-pie")


def make_musl():
    compile_program("call_chain.c", "app", compiler="musl-gcc")


def make_static_interpreter():
    Path("app").write_text("#!./interpreter\n")
    Path("app").chmod(0o755)
    compile_program("call_chain.c", "interpreter", "-static")


@pytest.mark.parametrize("make", [make_static, make_musl, make_static_interpreter])
def test_an_unprofilable_command_runs_and_an_earlier_log_is_not_passed_off(make):
    succeed([RUN, "-o", "a.prof", "true"])
    make()
    result = run([RUN, "--mode=heap", "-o", "a.prof", "./app"])
    assert result.returncode == 0 and "only the modes cpu and wall" in result.stderr
    assert "a.prof is not from this run" in result.stderr
    assert run([RUN, "--mode=heap", "-o", "a.html", "./app"]).returncode == 1
    assert not Path("a.html").exists()


@pytest.mark.parametrize("start", ["manual", "1h"])
def test_a_recording_that_never_started_is_no_fault(start):
    result = run([RUN, f"--start={start}", "true"])
    assert (result.returncode, result.stderr) == (
        0, "prof-run: true ended before a recording to prof.out was started\n")


def test_another_architecture_is_explained(chain):
    program = bytearray(chain.read_bytes())
    program[18:20] = (22).to_bytes(2, "little")  # EM_S390
    Path("app").write_bytes(program)
    Path("app").chmod(0o755)
    assert "another architecture" in run([RUN, "./app"]).stderr


@pytest.mark.needs("root", "setuid")
def test_a_setuid_program_is_explained():
    with open_folder() as folder:
        for file in (RUN, DUMP, LIBRARY, shutil.which("true")):
            shutil.copy(file, folder)
        shutil.chown(folder / "true", "daemon")
        (folder / "true").chmod(0o4755)
        result = run(["./prof-run", "./true"], cwd=folder, **ORDINARY)
    assert result.returncode == 0 and "it is setuid" in result.stderr


def test_it_works_from_a_folder_with_a_space_and_says_what_is_missing():
    folder = Path("my tools").resolve()
    folder.mkdir()
    shutil.copy(RUN, folder)
    assert "cannot find libprof.so" in run([folder / "prof-run", "true"]).stderr
    for file in (DUMP, LIBRARY, BUILD / "libprof-worker.so"):
        shutil.copy(file, folder)
    succeed([folder / "prof-run", "sh", "-c", "/bin/true; :"])
    assert Profile("prof.out").info()["processes"] == 2


@pytest.mark.parametrize("name", ["a.png", "a.PDF", "a.htm", "a.prof.gz", "a.pprof", "a.xlsx"])
def test_an_ending_that_promises_another_format_is_refused(name):
    for command in [RUN, "-o", name, "touch", "ran"], [DUMP, "-o", name]:
        result = run(command)
        assert result.returncode == 2 and "cannot write a ." in result.stderr
        assert ".html" in result.stderr and not os.listdir()


def test_both_help_texts_give_the_same_defaults():
    def defaults(text):
        return re.findall(r"default: (?:PROFILE_\w+, or else )?(.*)", text)
    of_run = succeed([RUN, "--help"])
    of_library = run(["true"], env={"LD_PRELOAD": LIBRARY, "PROFILE_HELP": "1"}).stderr
    assert "PROFILE_THREADS, or else all" in of_run
    assert defaults(of_run) == defaults(of_library)[:len(defaults(of_run))]
