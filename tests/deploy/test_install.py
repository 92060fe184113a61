"""Each way of installing gives an ordinary user a working profiler, with the sources gone."""

import os
import shutil
from pathlib import Path

import pytest

from harness import BUILD, ROOT, compile_program, run, succeed
from users import ORDINARY, open_folder


@pytest.fixture
def folder():
    with open_folder() as path:
        yield path


def make(source, *arguments):
    succeed(["make", "-j2", "-C", source, *arguments], env={"MAKEFLAGS": ""}, timeout=240)


def make_here(*arguments):
    make(ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments)


def built(pattern):
    return max(BUILD.glob(pattern), key=os.path.getmtime)


def install_and_delete(source, prefix):
    make(source, "install", f"PREFIX={prefix}", "CFLAGS=-O0")
    shutil.rmtree(source)


def check_profiles(prefix, folder):
    app = compile_program("call_chain.c", folder / "app")
    user = {"cwd": folder, "env": {"PATH": f"{prefix}/bin:/usr/bin:/bin"}, **ORDINARY}
    result = run(["prof-run", "-o", "app.html", app], **user)
    assert (result.returncode, result.stderr) == (
        0, "prof-run: wrote app.html; the log is app.prof\n")
    assert "</html>" in (folder / "app.html").read_text()
    assert (Path(prefix) / "include/libprof.h").is_file()
    assert "inner < middle < outer < main" in succeed(["prof-dump", "app.prof"], **user)


def check_bare_name(folder, **env):
    env = {"LD_PRELOAD": "libprof.so", "PROFILE_OUT": "bare.prof", **env}
    assert run(["true"], cwd=folder, env=env, **ORDINARY).stderr == ""
    assert (folder / "bare.prof").stat().st_size > 0


def test_the_archive_installs(folder):
    make_here("dist")
    succeed(["tar", "-C", folder, "-xf", built("libprof-*.tar.gz")])
    install_and_delete(next(folder.glob("libprof-*")), folder / "prefix")
    check_profiles(folder / "prefix", folder)


@pytest.mark.needs("checkout")
def test_a_clone_installs(folder):
    succeed(["git", "clone", "--depth=1", ROOT.as_uri(), folder / "source"])
    install_and_delete(folder / "source", folder / "prefix")
    check_profiles(folder / "prefix", folder)


@pytest.mark.needs("sudo", "no-installation")
def test_the_package_installs_and_goes_again(folder):
    as_root = [] if os.geteuid() == 0 else ["sudo", "-n"]
    make_here("deb")
    package = built("libprof_*.deb")
    depends = succeed(["dpkg-deb", "--field", package, "Depends"])
    assert all(name in depends for name in ("libc6 (>= ", "libdw1", "libzstd1"))
    assert "/doc/libprof/COPYING -> copyright" in succeed(["dpkg-deb", "--contents", package])
    apt = [*as_root, "apt-get", "-y", "-o", "DPkg::Lock::Timeout=120"]
    succeed([*apt, "install", package], timeout=180)
    try:
        check_profiles("/usr", folder)
        check_bare_name(folder)
    finally:
        succeed([*apt, "purge", "libprof"], timeout=180)
    assert not Path("/usr/bin/prof-run").exists()


def test_a_staged_tree_with_its_own_libdir_can_be_moved(folder):
    make_here("install", f"DESTDIR={folder}/stage", "PREFIX=/opt/p", "LIBDIR=/opt/p/odd/place")
    prefix = (folder / "stage/opt/p").rename(folder / "moved")
    check_profiles(prefix, folder)
    check_bare_name(folder, LD_LIBRARY_PATH=prefix / "odd/place")
    library, headers = (Path(succeed(["pkg-config", f"--variable={name}", "libprof"],
                                     env={"PKG_CONFIG_PATH": prefix / "odd/place/pkgconfig"})[:-1])
                        for name in ("preload", "includedir"))
    assert library.is_file() and (headers / "libprof/version.h").is_file()


def test_uninstall_leaves_no_file(folder):
    make_here("install", f"PREFIX={folder}/a prefix")
    check_profiles(folder / "a prefix", folder)
    make_here("uninstall", f"PREFIX={folder}/a prefix")
    assert succeed(["find", folder / "a prefix", "!", "-type", "d"]) == ""


@pytest.mark.parametrize("tool, option", [("prof-run", "--stack-limit"), ("prof-dump", "--diff"),
                                          ("prof-top", "--window")])
def test_the_manual_page_has_the_tools_options_and_version(tool, option, folder):
    make_here("install", f"PREFIX={folder}")
    page = run(["groff", "-ww", "-man", "-Tascii", "-P-cbou", folder / f"share/man/man1/{tool}.1"])
    assert page.stderr == "" and option in page.stdout
    assert succeed([folder / "bin" / tool, "--version"]).split()[-1] in page.stdout


@pytest.mark.parametrize("words, offers", [
    ("prof-run --stack-l", "--stack-limit"),
    ("prof-run --mode w", "wall"),
    ("prof-run --hz = 99 --clock = t", "timer"),
    ("prof-run -o a.prof -q prof-du", "prof-dump"),
    ("prof-run -- ls --mo", ""),
    ("prof-dump --format = spe", "speedscope"),
    ("prof-dump a.prof --no-i", "--no-inline"),
    ("prof-top --sort to", "total"),
])
def test_bash_completes(words, offers):
    script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _libprof "$1"; '
              'echo "${COMPREPLY[*]}"')
    assert succeed(["bash", "-c", script, ROOT / "packaging/completion.bash", *words.split()],
                   env={"PATH": f"{BUILD}:/usr/bin:/bin"}).split()[:1] == offers.split()
