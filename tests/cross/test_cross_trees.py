"""32-bit and 64-bit programs in one run of prof-run, from the build folder and installed."""

import os

import pytest

from harness import BUILD, ROOT, RUN, Profile, compile_program, run, succeed, time_in
from machines import MACHINES, PROGRAMS

I386 = MACHINES["i386"]
pytestmark = pytest.mark.needs("x86-64")  # to run i386 programs without an emulator


@pytest.fixture(scope="module")
def relays(tmp_path_factory):
    folder = tmp_path_factory.mktemp("relays")
    return (I386.compile(PROGRAMS / "relay.c", folder / "narrow", "-DBURN=burn_in_32_bits"),
            compile_program(PROGRAMS / "relay.c", folder / "wide", "-DBURN=burn_in_64_bits"))


def make(*arguments, build=BUILD):
    succeed(["make", "-C", ROOT, f"BUILD={os.path.relpath(build, ROOT)}", *arguments],
            env={"MAKEFLAGS": ""}, timeout=240)


def check_shared_log(prof_run, programs, log):
    result = run([prof_run, "-q", "-o", log, *programs], cwd=log.parent)
    assert (result.returncode, result.stderr) == (0, "")
    info, stacks = Profile(log).info(), Profile(log).stacks()
    assert (info["processes"], info["complete"], info["warnings"]) == (len(programs), True, [])
    for burn in "burn_in_32_bits", "burn_in_64_bits":
        assert time_in(stacks, "main", burn) == pytest.approx(50_000 * len(programs), rel=0.25)


@pytest.mark.parametrize("first", [0, 1], ids=["32-bit-first", "64-bit-first"])
def test_both_share_a_log(relays, first, log):
    check_shared_log(RUN, [relays[first], relays[1 - first]] * 2, log)


def test_an_installation_gains_and_loses_an_architecture(relays, log):
    stage = log.parent / "stage"
    places = f"DESTDIR={stage}", "PREFIX=/opt/p"
    make("install", *places)
    native_files = sorted(stage.rglob("*.so"))
    make("install", "ARCH=i686", *places, build=I386.build)
    assert (stage / "opt/p/lib/i386-linux-gnu/libprof-worker.so").is_file()
    assert (stage / "opt/p/include/libprof.h").is_file()

    moved = (stage / "opt/p").rename(log.parent / "moved")
    check_shared_log(moved / "bin/prof-run", relays, log)
    assert (moved / "libexec/libprof/outside-rec").is_file()
    moved.rename(stage / "opt/p")

    make("uninstall", "ARCH=i686", *places, build=I386.build)
    assert sorted(stage.rglob("*.so")) == native_files
    assert "ARCH=" in run([stage / "opt/p/bin/prof-run", relays[0]], cwd=log.parent).stderr
    make("uninstall", *places)
    assert not [path for path in stage.rglob("*") if path.is_symlink() or not path.is_dir()]


def test_a_static_program_that_needs_an_emulator_is_explained(log):
    program = MACHINES["armhf"].compile(PROGRAMS / "relay.c", log.with_name("static"), "-static")
    assert "statically linked" in run([RUN, program], cwd=log.parent).stderr


def test_an_unknown_architecture_is_refused_with_the_known_ones():
    result = run(["make", "-n", "-C", ROOT, "ARCH=vax"], env={"MAKEFLAGS": ""})
    assert result.returncode != 0 and "no port to vax" in result.stderr and "armhf" in result.stderr


def test_a_32_bit_process_appends_to_a_log_beyond_4_gib(relays, log):
    size = 5 << 30
    script = f'sleep 0.2; truncate -s {size} "$PROFILE_OUT"; "$0"'
    result = run([RUN, "-q", "--no-embed", "-o", log, "sh", "-c", script, relays[0]])
    assert (result.returncode, result.stderr) == (0, "")
    with open(log, "rb") as whole:
        whole.seek(size)
        log.with_name("end.prof").write_bytes(whole.read())
    log.unlink()
    assert time_in(Profile(log.with_name("end.prof")).stacks(), "burn_in_32_bits") > 50_000
