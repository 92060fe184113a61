"""Heap mode on real programs, whose every byte is known."""

import re
import shutil
import signal
import subprocess
import time

import pytest

from harness import (DUMP, LIBRARY, PROGRAMS, ROOT, Profile, compile_program, preload, record, run,
                     succeed, time_in as weight_in)

KIB, MIB, PAGE = 1 << 10, 1 << 20, 4096
ALLOCATORS = ["libjemalloc.so.2", "libtcmalloc.so.4", "libmimalloc.so.2"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heap")
    made = {}

    def build(source, *flags):
        if (source, flags) not in made:
            made[source, flags] = compile_program(f"heap/{source}", folder / f"app{len(made)}",
                                                  *flags)
        return made[source, flags]
    return build


@pytest.fixture
def play(built, log):
    return lambda scene, mode="heap", **settings: record([built("scenes.c"), scene], log,
                                                         mode=mode, **settings)


def by_leaf(profile, metric, *options):
    sums = {}
    for stack, weight in profile.stacks(f"--metric={metric}", "--no-inline", *options).items():
        leaf = stack[-2] if stack[-1] == "[mapping]" else stack[-1]
        sums[leaf] = sums.get(leaf, 0) + weight
    return sums


def check_figures(profile):
    assert by_leaf(profile, "leaked") == {"leak": 1000, "regrow": 5000}
    allocated = profile.stacks("--metric=allocated")
    assert [weight_in(allocated, name) for name in ("churn", "spike", "regrow", "family")] == [
        100_000, 400_000, 5010, 200 + 300 + 640 + 500 + 12 + 700 + 800]
    peak = by_leaf(profile, "peak")
    assert (peak["spike"], peak["keep"], "churn" in peak) == (400_000, 100_000, False)
    assert weight_in(allocated, "[mapping]") < 64 * KIB  # tcmalloc's unwinder maps a little


@pytest.mark.parametrize("interval", ["auto", "1"])
def test_a_small_program_is_exact(play, interval):
    profile = play("figures", heap_interval=interval)
    check_figures(profile)
    assert by_leaf(profile, "allocations")["churn"] == 100
    assert profile.stacks() == profile.stacks("--metric=peak", "--ignore=[mapping]")
    info = profile.info()
    assert info["quality"] == "every allocation recorded, 100% whole stacks, 0 lost"
    assert info["heap"]["inuse"] > info["heap"]["leaked"] == 6000  # by what libc keeps


@pytest.mark.parametrize("flags", [("-no-pie", "-fno-pie"), ("-Wl,-z,now", "-fno-plt"), ("-O0",)])
def test_however_the_program_is_bound(built, log, flags):
    check_figures(record([built("scenes.c", *flags), "figures"], log, mode="heap"))


@pytest.mark.parametrize("place", ["first", "last", "linked"])
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_another_allocator_gives_the_same_figures(built, log, allocator, place):
    libraries = {"first": f"{allocator} {LIBRARY}", "last": f"{LIBRARY} {allocator}"}
    env = {**preload(log, mode="heap"), "LD_PRELOAD": libraries.get(place, LIBRARY)}
    flags = (f"-l:{allocator}",) if place == "linked" else ()
    succeed([built("scenes.c", *flags), "figures"], env=env)
    check_figures(Profile(log))
    if place != "linked":
        succeed([built("operators.cc")], env=env)
        check_operators(Profile(log))


def check_operators(profile):
    assert weight_in(profile.stacks("--metric=allocated"), "every_form") == 4095
    assert by_leaf(profile, "leaked") == {"leak_by_new": 11}


def test_every_form_of_new_is_seen_once_and_may_throw(built, log):
    check_operators(record([built("operators.cc"), "throw"], log, mode="heap"))


def test_a_leak_in_rust_is_named_by_its_own_line(tmp_path, log):
    succeed(["rustc", "-O", "-g", PROGRAMS / "heap/leak.rs", "-o", tmp_path / "leak"])
    profile = record([tmp_path / "leak"], log, mode="heap")
    assert profile.info()["heap"]["leaked"] == 12345
    assert re.search(r"never freed\n.*forget_a_vector leak\.rs:3", profile.dump())


def test_the_totals_are_those_of_valgrind(built, log):
    command = [built("scenes.c"), "threads"]
    said = run(["valgrind", "--run-libc-freeres=no", "--undef-value-errors=no", *command]).stderr
    calls, size = (int(word.replace(",", "")) for word in
                   re.search(r"usage: (\S+) allocs, \S+ frees, (\S+) bytes", said).groups())
    profile = record(command, log, mode="heap", heap_interval=1)
    # How many stacks libc keeps for its next threads, each with a table, depends on timing.
    tables = [weight_in(profile.stacks(f"--metric={metric}"), "_dl_allocate_tls")
              for metric in ("allocations", "allocated")]
    heap = profile.info()["heap"]
    own_calls, own_size = 4 * 20 * 501, 4 * 20 * (500 * 48 + 50)
    assert (heap["allocations"] - tables[0], heap["allocated"] - tables[1]) == (own_calls, own_size)
    assert tables[0] >= 2 and 2 <= calls - own_calls <= 8 and 0 < size - own_size < 8 * 512
    assert by_leaf(profile, "leaked") == {"leak": 4 * 20 * 50}


def test_a_moment_or_a_range_can_be_chosen(built, log):
    middle = float(succeed([built("scenes.c"), "phases"], env=preload(log, mode="heap"))) + 0.1
    profile = Profile(log)
    assert by_leaf(profile, "peak") == {"keep": 3 * MIB, "spike": 8 * MIB}
    at = f"{min(middle, profile.info()['duration_ns'] / 1e9 - 0.1):.3f}s"
    assert by_leaf(profile, "inuse", "--to", at, "--ignore=printf") == {"keep": 3 * MIB}
    assert by_leaf(profile, "growth", "--from", at) == {"late": MIB}
    assert by_leaf(profile, "peak", "--from", at, "--ignore=printf") == {
        "keep": 3 * MIB, "late": MIB}


def test_a_child_answers_only_for_what_it_allocated(play):
    profile = play("forks")
    assert by_leaf(profile, "leaked") == {"leak": 2000}  # the third child called exec
    assert by_leaf(profile, "allocated") == {"keep": MIB, "leak": 3000, "spike": 6 * MIB}
    assert by_leaf(profile, "peak") == {"keep": MIB, "leak": 1000, "spike": 2 * MIB}


def test_mappings_count_while_they_can_be_written(play):
    profile = play("mappings")
    assert by_leaf(profile, "inuse") == {"map_and_trim": 13 * PAGE, "move": 64 * PAGE,
                                         "commit": 3 * PAGE, "move_break": 4 * PAGE,
                                         "leak": 40 * MIB}
    assert "[mapping]" not in profile.dump("--format=folded", "--focus=leak")


def test_the_blocks_of_a_pool_take_the_place_of_its_memory(play):
    profile = play("pools")
    assert by_leaf(profile, "peak") == by_leaf(profile, "allocated") == {"from_pool": 2400}
    assert by_leaf(profile, "leaked") == {"from_pool": 48 * 24}


def test_labels_stand_in_the_stacks(play):
    assert [stack[-2:] for stack in play("labels").stacks()] == [("request", "leak")]


@pytest.mark.parametrize("interval", ["auto", "1"])
def test_a_free_during_a_pause_is_no_leak(play, interval):
    profile = play("pauses", heap_interval=interval)
    assert by_leaf(profile, "leaked") == {"keep": 2 * MIB, "leak": 64}
    assert by_leaf(profile, "allocated") == {"keep": 3 * MIB, "leak": 64}


def test_heap_mode_can_begin_in_the_program(play):
    profile = play("late_start", mode="cpu", start="manual")
    assert by_leaf(profile, "allocated") == {"churn": 10, "leak": 70}
    assert by_leaf(profile, "leaked") == {"leak": 70}


def test_each_window_knows_all_that_is_held(built, tmp_path):
    plugin = shutil.copy(built("plugin.c", "-shared", "-fPIC"), tmp_path / "plugin.so")
    succeed([built("scenes.c"), "windows"],
            env={**preload(tmp_path / "%t.prof", mode="heap", rotate="1s"), "PLUGIN": plugin})
    windows = sorted(tmp_path.glob("*.prof"))
    leaks = {"leak_in_plugin": 5000, "leak": 50, "late": 100}
    assert len(windows) >= 2
    assert by_leaf(Profile(windows[-1]), "leaked") == leaks
    assert by_leaf(Profile(windows[-1]), "growth") == {"late": 100}
    assert by_leaf(Profile(windows[0]), "leaked") == {}
    assert by_leaf(Profile(windows[-1]), "leaked", *windows[:-1]) == leaks
    assert by_leaf(Profile(windows[-1]), "peak", *windows[:-1])["keep"] == MIB


@pytest.mark.parametrize("interval, tolerance", [("auto", 0.2), ("4k", 0.12)])
def test_sampling_finds_a_tenth_amid_churn_that_repeats(play, interval, tolerance):
    profile = play("large_heap", heap_interval=interval)
    held, calls = by_leaf(profile, "inuse"), by_leaf(profile, "allocations")
    assert held["tenth"] == pytest.approx(10_000_000, rel=tolerance)
    assert held["keep"] == pytest.approx(90_000_000, rel=tolerance / 2)
    assert calls["churn"] + calls["spike"] == pytest.approx(2_000_000, rel=2 * tolerance)
    heap = profile.info()["heap"]
    assert heap["sampled"] and abs(heap["peak"] - 100_000_000) < 3 * heap["peak_margin"]
    assert re.match(r"Quality: allocations sampled, peak within ±\d\.\d%", profile.dump())


def test_a_killed_process_says_who_held_the_memory(built, log):
    with subprocess.Popen([built("scenes.c"), "killed"], cwd=log.parent, env={
            name: str(value) for name, value in preload(log, mode="heap").items()}) as child:
        deadline = time.monotonic() + 30
        while "keep" not in run([DUMP, "--format=folded", log]).stdout:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        (log.parent / "go-on").touch()
    assert child.returncode == -signal.SIGKILL
    assert by_leaf(Profile(log), "inuse") == {"keep": 64 * MIB}
    assert by_leaf(Profile(log), "leaked") == {}
    assert "not recorded up to a normal exit" in Profile(log).dump("--metric=leaked")


@pytest.mark.parametrize("mode", ["cpu,heap", " Heap , WALL"])
def test_time_and_heap_share_a_log(play, mode):
    profile = play("large_heap", mode=mode)
    assert profile.info()["metric"] == "time" and weight_in(profile.stacks(), "large_heap") > 0
    assert re.search(r"functions by self time.*held at the peak\n[^\n]* keep ", profile.dump(),
                     re.DOTALL)


@pytest.mark.needs("tracing")
def test_heap_mode_alone_sends_no_signal(built, log):
    said = run(["strace", "-f", "-e", "trace=timer_create,perf_event_open",
                *(f"-E{name}={value}" for name, value in preload(log, mode="heap").items()),
                built("scenes.c"), "threads"]).stderr
    assert "+++ exited with 0" in said and not re.search("SIGPROF|timer_create|perf_event", said)
    assert Profile(log).info()["heap"]["leaked"] == 4000


def test_a_server_without_a_leak_has_no_growth(built, log):
    report = record([built("server.cc"), "60000", "tight"], log, mode="heap").dump()
    assert "No growth" in report and "Nothing leaked" in report


def test_brief_peaks_of_two_processes_do_not_add_up(play):
    assert by_leaf(play("turns"), "peak")["spike"] == 100 * MIB


@pytest.mark.needs("x86-64")
def test_a_thread_without_tls_may_map_memory(play):
    assert play("bare_thread").info()["heap"]["lost_allocations"] == 1


@pytest.mark.needs("x86-64")
@pytest.mark.parametrize("way, interval", [("exit", 1), ("jump", 1), ("fork", 2)])
def test_a_signal_handler_may_leave_an_allocation(built, tmp_path, way, interval):
    program = built("interrupted.c", f"-I{ROOT}", f"-I{ROOT}/common/arch/x86_64")
    for attempt in range(4 if way == "exit" else 1):
        profile = record([program, way], tmp_path / f"{attempt}.prof", mode="heap",
                         heap_interval=interval)
        leaked = by_leaf(profile, "leaked")
        assert leaked["leak"] == 777 and "keep" not in leaked


def test_a_copy_of_a_pointer_to_free_is_followed(built, log):
    library = built("shim.c", "-shared", "-fPIC", "-DONLY_TABLE")
    heap = record([built("uses_table.c", library)], log, mode="heap").info()["heap"]
    assert (heap["allocated"], heap["leaked"]) == (1000, 0)


def test_an_allocator_behind_a_shim_counts_once(built, log):
    shim = built("shim.c", "-shared", "-fPIC")
    succeed([built("scenes.c"), "figures"], env={
        **preload(log, mode="heap"), "LD_PRELOAD": f"{LIBRARY} {shim} {ALLOCATORS[0]}"})
    assert Profile(log).info()["heap"]["leaked"] == 6000
    assert weight_in(Profile(log).stacks("--metric=allocated"), "[mapping]") == 0


def play_with(built, log, scene, *libraries):
    succeed([built("scenes.c"), scene], env={
        **preload(log, mode="heap"), "LD_PRELOAD": " ".join(map(str, (LIBRARY, *libraries)))})
    return Profile(log)


def test_another_name_for_malloc_behind_a_shim_counts_once(built, log):
    shim = built("shim.c", "-shared", "-fPIC")
    profile = play_with(built, log, "figures", shim, "libmimalloc.so.2")
    assert weight_in(profile.stacks("--metric=allocated"), "churn") == 100_000


def test_a_new_that_calls_malloc_behind_a_shim_counts_once(built, log):
    shim = built("shim.c", "-shared", "-fPIC")
    succeed([built("operators.cc")], env={
        **preload(log, mode="heap"), "LD_PRELOAD": f"{LIBRARY} {shim} {ALLOCATORS[0]}"})
    assert weight_in(Profile(log).stacks("--metric=allocated"), "every_form") == 4095


def test_no_way_to_resize_a_block_makes_it_a_leak(built, log):
    assert by_leaf(play_with(built, log, "rare_resizes", "libmimalloc.so.2"), "leaked") == {
        "leak": 5}


@pytest.mark.parametrize("scene", ["copy_in_library", "copy_of_null"])
def test_an_allocator_in_two_libraries_that_do_more_makes_no_false_leak(built, log, scene):
    flags = ("-shared", "-fPIC", "-fno-builtin")
    profile = play_with(built, log, scene, built("odd_allocator.c", *flags),
                        built("odd_allocator.c", *flags, "-DBACK_END"))
    assert by_leaf(profile, "leaked") == {"leak": 5}


def test_a_thread_that_ends_amid_a_call_holds_no_other_up(play):
    assert by_leaf(play("ended_threads"), "leaked")["leak"] == 777


def test_the_checking_allocator_of_glibc_works(built, log):
    succeed([built("operators.cc")], env={**preload(log, mode="heap"), "MALLOC_CHECK_": 3,
                                          "LD_PRELOAD": f"{LIBRARY} libc_malloc_debug.so.0"})
    check_operators(Profile(log))


@pytest.mark.needs("tracing")
def test_leak_sanitizer_still_finds_the_callers(built, log):
    (log.parent / "known").write_text("leak:leak_by_new\n")
    succeed([built("operators.cc", "-fsanitize=address")], env={
        **preload(log, mode="heap"), "LSAN_OPTIONS": f"suppressions={log.parent}/known"})


def test_what_libc_keeps_is_no_leak_but_what_it_returns_is(play):
    stacks = play("libc_calls").stacks("--metric=leaked")
    assert [stack for stack in stacks if "use_libc" in stack] == []
    assert all(weight_in(stacks, name) for name in ("leak_file", "leak_folder", "leak_text"))


def test_each_of_very_many_stacks_keeps_its_frames(play):
    profile = play("many_stacks", heap_interval=1)
    leaked = profile.stacks("--metric=leaked")
    assert sorted(leaked.values()) == list(range(1000, 100_000, 1000))
    for stack, size in leaked.items():
        turns = ["1" if name == "left" else "0" for name in stack if name in ("left", "right")]
        assert int("1" + "".join(reversed(turns)), 2) == size
    assert profile.info()["heap"]["allocations"] == 99_999
