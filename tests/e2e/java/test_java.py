"""Java's methods, stubs and threads, with nothing added to the command."""

import os
import re
import shutil
from pathlib import Path

import pytest

from conda import conda_prefix
from harness import (DUMP, PROGRAMS, Profile, compile_program, preload, run,
                     sampled_time, succeed, time_in, whole_share)

SOURCES = PROGRAMS / "java"
DEBIAN = Path(shutil.which("javac")).resolve().parents[1]
UNREAD = "[Java method not read]"

# Java 25 differs most from Debian's. Each is a large download, so ALL_JAVAS=1 adds the rest.
VERSIONS = [25, *[11, 21] * bool(os.environ.get("ALL_JAVAS"))]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    succeed(["javac", "-J-XX:TieredStopAtLevel=1", "--release", "11", "-d", folder,
             *SOURCES.glob("*.java")])
    compile_program(SOURCES / "natives.c", folder / "natives.so", "-shared", "-fPIC",
                    f"-I{DEBIAN}/include", f"-I{DEBIAN}/include/linux")
    return folder


def home_of(version):
    return conda_prefix(f"openjdk={version}", has_dependencies=False) / "lib/jvm"


@pytest.fixture(scope="module", params=[
    "debian", *(pytest.param(version, marks=pytest.mark.conda) for version in VERSIONS)])
def home(request):
    return DEBIAN if request.param == "debian" else home_of(request.param)


def profile_of(home, built, log, *arguments, **settings):
    result = run([home / "bin/java", "-Xmx64m", "-cp", built, f"-Dnatives={built}/natives.so",
                  *arguments], env=preload(log, **settings), cwd=log.parent)
    assert result.returncode == 0, result.stderr
    assert os.listdir(log.parent) == [log.name]
    return Profile(log)


def short(stacks):
    """Without the package, and without what differs between versions in the name of a lambda."""
    found = {}
    for stack, weight in stacks.items():
        names = tuple(re.sub(r"^shop\.Work\.?|(?<=Lambda)\$\d+", "", name) for name in stack)
        found[names] = found.get(names, 0) + weight
    return found


@pytest.fixture(scope="module")
def mixed(home, built, tmp_path_factory):
    return profile_of(home, built, tmp_path_factory.mktemp("mixed") / "out.prof", "-XX:+UseG1GC",
                      "shop.Work", 120, "shares", "shapes", "deep", "exceptions", "stubs",
                      "lambdas", "jni", "threads")


def share_on_path(stacks, leaf, path):
    """Of the time under `leaf`, the part that has this path to it."""
    return sum(weight for stack, weight in stacks.items()
               if re.search(f";{path};", f"{';'.join(stack)};")) / time_in(stacks, leaf)


def test_stacks_are_whole_and_named(mixed):
    stacks = mixed.stacks()
    assert whole_share(stacks) >= 0.97
    assert time_in(stacks, UNREAD) + time_in(stacks, "[unknown]") <= 0.03 * sampled_time(stacks)


@pytest.mark.parametrize("leaf, path", [
    ("heavy", "repeat;step;shares;heavy"),
    ("measure", "main;repeat;step;shapes;measure"),
    ("fail", "main;repeat;step;exceptions;fail"),
    ("lambda$static$0", r"step;lambdas;\$\$Lambda.applyAsLong;lambda\$static\$0"),
    ("spin_in_c", "main;repeat;step;jni;inC;Java_shop_Work_inC;spin_in_c"),
    ("fromC", "main;repeat;step;jni;inC;Java_shop_Work_inC;.*;JavaCalls::call_helper;fromC")])
def test_each_method_has_its_callers(mixed, leaf, path):
    assert share_on_path(short(mixed.stacks()), leaf, path) >= 0.9


def test_shares_are_right(mixed):
    stacks = short(mixed.stacks())
    assert 0.6 < time_in(stacks, "heavy") / time_in(stacks, "shares") < 0.9


def test_recursion_keeps_every_frame(mixed):
    stacks = short(mixed.stacks())
    whole = [stack for stack in stacks if stack.count("descend") == 1001]
    assert sum(stacks[stack] for stack in whole) > 0.3 * time_in(stacks, "descend")
    assert all(stack[stack.index("descend") - 1] == "deep" for stack in whole)


def test_stubs_have_names_and_callers(mixed):
    stacks = short(mixed.stacks())
    assert share_on_path(stacks, "vtable chunks", "shapes;measure;vtable chunks") > 0.5


def test_the_report_names_the_line(mixed):
    lines = (SOURCES / "Work.java").read_text().splitlines()
    number = next(i for i, line in enumerate(lines, 1) if line.endswith("// heavy"))
    assert re.search(rf"shop\.Work\.heavy +Work\.java\n.* Work\.java:{number}\b", mixed.dump())


@pytest.mark.parametrize("name", ["main", "order-pool-7-thread-12", "worker é世\U0001f600",
                                  "a\U0001f600 comes early in this name"])
def test_threads_and_methods_have_their_whole_names(mixed, name):
    caller = "main" if name == "main" else "wideé\U00020bb7世"
    assert time_in(short(mixed.stacks(f"--thread={name}")), caller, "heavy") > 0


@pytest.mark.parametrize("sign, holder", [("-", "inlining"), ("+", "heavy")])
def test_an_inlined_loop_without_a_safepoint_is_not_given_to_the_next_method(home, built, tmp_path,
                                                                             sign, holder):
    stacks = short(profile_of(
        home, built, tmp_path / "out.prof", "-XX:+UseSerialGC", "-Xbatch", "-XX:-TieredCompilation",
        "-XX:CompileThreshold=100", "-XX:CompileCommand=compileonly,shop/*.*",
        "-XX:CompileCommand=dontinline,*.apart", "-XX:CompileCommand=dontinline,*.inlining",
        "-XX:+UnlockDiagnosticVMOptions", f"-XX:{sign}DebugNonSafepoints", "shop.Work", 200,
        "inlining").stacks())
    assert time_in(stacks, "after") < 0.1 * time_in(stacks, "inlining")
    assert time_in(stacks, holder) > 0.8 * time_in(stacks, "inlining")


@pytest.mark.parametrize("options", [["-Xint"], [
    "-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=compileonly,shop/*.*"]], ids=["interpreted", "compiled"])
def test_waits_have_their_methods(home, built, tmp_path, options):
    stacks = short(profile_of(home, built, tmp_path / "out.prof", *options, "shop.Work", 200,
                              "waits", mode="wall").stacks("--thread=*"))
    for names in (("main", "waits", "nap", "java.lang.Thread.sleep"),
                  ("main", "waits", "napInC", "Java_shop_Work_napInC"),
                  ("$Waiter.run", "await", "java.util.concurrent.CountDownLatch.await"),
                  ("$Waiter.run", "enter")):
        assert time_in(stacks, *names, "[waiting]") > 50_000, names


def test_native_memory_and_locks_have_their_methods(home, built, tmp_path):
    profile = profile_of(home, built, tmp_path / "out.prof", "shop.Work", 100, "waits", "leak",
                         mode="heap,locks")
    stacks = short(profile.stacks("--metric=peak"))
    assert time_in(stacks, "main", "leak", "keepInC", "Java_shop_Work_keepInC") >= 64 << 20
    assert re.search(r"waited in .* shop\.Work\.await Work\.java:\d+ < shop\.Work\$Waiter\.run",
                     profile.dump("--metric=blocked", "--limit=100"))


def test_an_unloaded_class_never_gets_the_name_of_the_next(home, built, tmp_path):
    profile = profile_of(home, built, tmp_path / "out.prof", "-XX:+UseSerialGC", "-Xbatch", "Churn",
                         600, 8)
    stacks = profile.stacks()
    for stack in stacks:
        for via, guest in re.findall(r"via(\d);.*Guest(\d+)\.(?:run|spin)", ";".join(stack)):
            assert int(via) == int(guest) % 3, stack
    assert time_in(stacks, "Churn.main", "Churn.visit", UNREAD) > 0
    assert re.search(r"% of the stacks hold a \[Java method not read\]", profile.dump())


def test_an_unknown_jvm_gets_one_note(built, tmp_path):
    home = tmp_path / "jdk"
    succeed(["cp", "-rs", DEBIAN, home])
    for name in "bin/java", "lib/libjli.so", "lib/server/libjvm.so":
        (home / name).unlink()
        (home / name).write_bytes(
            (DEBIAN / name).read_bytes().replace(b"_scopes_pcs_offset", b"_scopes_new_offset"))
        (home / name).chmod(0o755)
    (tmp_path / "run").mkdir()
    profile = profile_of(home, built, tmp_path / "run/out.prof", "shop.Work", 100, "shares")
    assert not any(name.startswith("shop.") for stack in profile.stacks() for name in stack)
    result = run([DUMP, profile.log])
    assert (result.stdout + result.stderr).count("this JVM is not") == 1


@pytest.mark.conda
def test_a_virtual_thread_leads_to_its_carrier(built, tmp_path):
    stacks = short(profile_of(home_of(25), built, tmp_path / "out.prof", "shop.Work", 300,
                              "virtual").stacks())
    assert whole_share(stacks) >= 0.97
    assert share_on_path(stacks, "heavy", r"[\w.]*ForkJoinWorkerThread\.run;.*Continuation\.run;"
                         r".*shares;heavy") > 0.9


@pytest.mark.conda
def test_threads_have_their_whole_names_under_the_z_collector(built, tmp_path):
    profile = profile_of(home_of(25), built, tmp_path / "out.prof", "-XX:+UseZGC", "shop.Work", 150,
                         "threads")
    assert time_in(short(profile.stacks("--thread=order-pool-7-thread-12")), "heavy") > 0
