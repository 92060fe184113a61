"""JavaScript's frames, on the system's Node.js and on those of conda-forge."""

import os
import re
import shutil

import pytest

from conda import conda_program
from harness import (LIBRARY, PROGRAMS, Profile, paths_to, preload, record, run, sampled_time,
                     succeed, time_in)
from pythons import python_stacks as runtime_stacks

SCRIPTS = PROGRAMS / "node"

# Each of these has a layout of its own. ALL_NODES=1 adds those that a system is likely to have.
PACKAGES = ["nodejs=22", "nodejs=24", "nodejs=26"]
if os.environ.get("ALL_NODES"):
    PACKAGES += ["nodejs=18", "nodejs=20"]

SPIN = ("function spin() { const until = process.cpuUsage().user + 100000;\n"
        "    while (process.cpuUsage().user < until) for (let i = 0; i < 1e5; i++); }\n")


@pytest.fixture(params=["node", *(pytest.param(one, marks=pytest.mark.conda) for one in PACKAGES)])
def node(request):
    return "node" if request.param == "node" else conda_program(request.param, "node")


def unnamed_time(stacks):
    return sum(weight for stack, weight in stacks.items()
               if {"[unknown]", "[truncated]"} & set(stack))


def expected_lines(script):
    return {match[1]: number for number, line in enumerate(script.read_text().splitlines(), 1)
            if (match := re.search(r"// in (.*)", line))}


@pytest.mark.parametrize("flags, has_lines", [
    (["--max-optimized-bytecode-size=0", "--no-sparkplug"], True),
    (["--no-opt", "--always-sparkplug"], False),
    (["--no-sparkplug"], True)], ids=["interpreted", "baseline", "optimised"])
def test_each_tier_has_names_files_and_lines(node, log, flags, has_lines):
    script = SCRIPTS / "calls.js"
    has_maglev = not succeed([node, "--version"]).startswith("v18.")
    # In Node.js 24, V8 does not record what Maglev has inlined.
    stacks = record([node, *flags, *["--no-maglev"] * has_maglev, script, 200], log).stacks()
    path = "outer;(anonymous);holder.assigned;Größe大;method;leaf"
    right = sum(weight for stack, weight in stacks.items()
                if path in ";".join(name for name in stack if not name.startswith("Builtins_")))
    assert right > 0.97 * time_in(stacks, "leaf") and right > 0.6 * time_in(stacks, "outer") > 0
    assert unnamed_time(stacks) < 0.05 * sampled_time(stacks)

    frames = {frame for stack in runtime_stacks(log) if stack and stack[-1][0] == "leaf"
              for frame in stack[-5:]}
    assert {file for _, file, _ in frames} == {str(script)}
    if has_lines:
        lines = expected_lines(script)
        assert {(name, line) for name, _, line in frames} >= set(lines.items())
        assert all(line in (0, lines.get(name)) for name, _, line in frames if name != "leaf")


def test_no_name_is_wrong_while_the_collector_moves_and_frees_code(node, log):
    record([node, "--expose-gc", "--stress-compaction", SCRIPTS / "churn.js", 400], log, hz=4000)
    seen = set()
    for stack in runtime_stacks(log):
        own = [frame for frame in stack if re.match("script_|inner_|outer_", frame[0] + frame[1])]
        for name, file, line in own:
            number = int(name.split("_")[1])
            assert file == own[0][1] == f"script_{number}.js"
            assert name.startswith("outer") or line in (0, 2 + number % 50)
            seen.add(number)
    assert len(seen) >= 3


def test_workers_and_children_have_frames_as_they_work_wait_and_allocate(node, tmp_path):
    script = shutil.copy(SCRIPTS / "family.mjs", tmp_path / "a family.mjs")
    profile = record([node, script], tmp_path / "log", mode="wall,heap")
    stacks = profile.stacks("--mode=wall")
    for owner in "inWorker", "inChild":
        assert time_in(stacks, owner, "compute", "Builtins_ArrayTimSort") > 5_000
    assert time_in(stacks, "inWorker", "sleep", "[waiting]") > 100_000
    assert time_in(profile.stacks("--metric=allocated"), "inChild", "allocate") >= 30 << 20
    assert {file for stack in runtime_stacks(profile.log) for name, file, _ in stack
            if name == "compute"} == {str(script)}


def test_the_program_sees_no_difference_and_no_file_is_left(tmp_path):
    script = SPIN + ("spin(); console.log(process.execArgv.length, process.env.NODE_OPTIONS,"
                     "require('v8').cachedDataVersionTag());"  # a hash of V8's flags
                     "console.error(process.pid); process.exit(7)")
    alone = run(["node", "-e", script])
    profiled = run(["node", "-e", script], env=preload(tmp_path / "log"), cwd=tmp_path)
    assert (profiled.returncode, profiled.stdout) == (7, alone.stdout)
    assert time_in(Profile(tmp_path / "log").stacks(), "spin") > 50_000
    assert os.listdir(tmp_path) == ["log"]
    assert not os.path.exists(f"/tmp/perf-{int(profiled.stderr)}.map")


@pytest.mark.parametrize("stacks, has_javascript, has_native", [("native", False, True),
                                                                ("labels", True, False)])
def test_the_setting_for_stacks_picks_either_kind(log, stacks, has_javascript, has_native):
    found = record(["node", "-e", SPIN + "spin()"], log, stacks=stacks).stacks()
    assert (time_in(found, "(top level)", "spin") > 50_000) == has_javascript
    assert (time_in(found, "node::Start") > 50_000) == has_native


def test_a_function_far_down_a_long_script_has_its_line(log, tmp_path):
    (tmp_path / "long.js").write_text("// 大 \u010a\u0a00\n" * 200_000 + SPIN + "spin()")
    stacks = record(["node", "--no-sparkplug", tmp_path / "long.js"], log).stacks()
    assert paths_to(stacks, "spin", "Module._compile") == {"Module._compile;(top level);spin"}
    lines = {line for stack in runtime_stacks(log) for name, _, line in stack if name == "spin"}
    assert 200_002 in lines and lines <= {0, 200_001, 200_002}


def test_scripts_with_odd_origins_keep_their_functions_and_get_no_false_lines(node, log):
    record([node, "--no-sparkplug", "-e", """
        function spin(x = 1) { for (let i = 0; i < 8e6; i++) x = (x * 31 + i) % 1000003; return x; }
        const run = (name, origin) =>
            vm.runInThisContext(`(function ${name}(f) {\\nf();\\n\\n\\nf(); })`, origin)(spin);
        run("early", {filename: "early.js", lineOffset: -3});
        let filename = "/made/of/many/parts";
        for (let i = 0; i < 60; i++) filename += "/" + i;
        run("joined", {filename});"""], log)
    frames = {frame for stack in runtime_stacks(log) for frame in stack}
    assert {line for name, _, line in frames if name == "early"} == {0, 2}
    assert {line for name, _, line in frames if name == "joined"} >= {2, 5}


def test_an_unknown_layout_has_native_stacks_and_one_note(log, tmp_path):
    # This library makes V8 say that its pointers are compressed, before the recording starts.
    (tmp_path / "other.c").write_text(
        "extern int v8dbg_TaggedSize __attribute__((weak));\n"
        "void change(void) { if (&v8dbg_TaggedSize) v8dbg_TaggedSize = 4; }\n")
    succeed("gcc -shared -fPIC -Wl,-z,initfirst,-init=change other.c -o other.so".split(),
            cwd=tmp_path)
    succeed(["node", "-e", SPIN + "spin()"],
            env={**preload(log), "LD_PRELOAD": f"{LIBRARY} {tmp_path}/other.so"})
    stacks = Profile(log).stacks()
    assert time_in(stacks, "spin") == 0 and time_in(stacks, "node::Start") > 50_000
    assert Profile(log).dump().count("was built with an unusual layout") == 1
