"""An ordinary user's recordings under the rules of real distributions, on Debian's kernel.

The machine is emulated and slow, so these tests ask what was recorded and not how exactly."""

import shlex

import pytest

from harness import (BUILD, DUMP, ROOT, RUN, Profile, compile_program, copy_libraries, succeed,
                     time_in, whole_share)

pytestmark = pytest.mark.needs("x86-64")

# kernel.perf_event_paranoid and kernel.yama.ptrace_scope
RULES = {"debian": (3, 0), "ubuntu": (4, 1), "arch": (2, 1)}
CASES = {
    "preloaded": "prof-run -q ../dynamic thread=0.3",
    "static": "prof-run -q ../static thread=0.4 child=0.5",
    "script": "prof-run -q --mode=wall sh -c '../static nap=0.7; exec ../musl thread=0.5'",
    "running": "../dynamic burn=60 & sleep 0.2; prof-run -q --pid $! --duration=0.7s; "
               "status=$?; kill $!; exit $status",
}


def script():
    lines = ["cp -r /mnt /dev/shm/work; cd /dev/shm/work; chmod -R a+rwX ."]
    for rules, (paranoia, scope) in RULES.items():
        lines += [f"sysctl -q kernel.perf_event_paranoid={paranoia}",
                  f"sysctl -q kernel.yama.ptrace_scope={scope}"]
        lines += [f"mkdir -m 777 {rules}-{case}; (cd {rules}-{case}; PATH=../tools:$PATH setpriv "
                  f"--reuid=nobody --regid=nogroup --clear-groups sh -c {shlex.quote(command)} "
                  "2>errors; echo $? >status)" for case, command in CASES.items()]
    return "\n".join([*lines, "cp -r ./*-* /mnt"])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machine")
    compile_program("outside_work.c", folder / "dynamic")
    compile_program("outside_work.c", folder / "static", "-static")
    compile_program("outside_work.c", folder / "musl", compiler="musl-gcc")
    (folder / "tools").mkdir()
    copy_libraries(folder / "tools", RUN, DUMP)
    (folder / "script").write_text(script())
    print(succeed([ROOT / "tests/kernels/boot", BUILD / "debian-kernel", folder, folder / "script"],
                  timeout=600))
    return folder


def outcome(results, rules, case):
    place = results / f"{rules}-{case}"
    return int((place / "status").read_text()), (place / "errors").read_text()


def stacks_of(results, rules, case):
    assert outcome(results, rules, case) == (0, "")
    stacks = Profile(results / f"{rules}-{case}/prof.out").stacks()
    assert whole_share(stacks) > 0.9
    return stacks


@pytest.mark.parametrize("rules", RULES)
def test_the_preload_needs_no_permission(results, rules):
    assert time_in(stacks_of(results, rules, "preloaded"), "in_thread", "burn") > 0


@pytest.mark.parametrize("rules", RULES)
def test_a_static_command_is_recorded_with_its_child(results, rules):
    stacks = stacks_of(results, rules, "static")
    assert time_in(stacks, "in_thread", "burn") > 0 and time_in(stacks, "in_child", "burn") > 0


@pytest.mark.parametrize("rules", RULES)
def test_a_scripts_static_and_musl_programs_are_recorded(results, rules):
    stacks = stacks_of(results, rules, "script")
    assert time_in(stacks, "main", "take_nap") > 0 and time_in(stacks, "in_thread", "burn") > 0


@pytest.mark.parametrize("rules", ["debian", "arch"])
def test_a_running_process_is_recorded_where_one_way_is_open(results, rules):
    assert time_in(stacks_of(results, rules, "running"), "main", "burn") > 0


def test_a_refusal_names_both_rules(results):
    status, errors = outcome(results, "ubuntu", "running")
    assert status != 0
    assert "sudo sysctl kernel.perf_event_paranoid=2" in errors
    assert "sudo sysctl kernel.yama.ptrace_scope=0" in errors
