"""What the terminal views say, and how they behave on and off a terminal."""

import json
import re
import unicodedata

import pytest

import logs
from dumping import dump, on_terminal, rows_under
from harness import Profile
from logs import MS, Log, simple_log

VIEWS = ["report", "source", "processes", "tree", "callers", "lines", "asm", "threads"]


def report_of(log, tmp_path, *options):
    return Profile(log.save(tmp_path / "log")).dump(*options)


def test_a_good_profile_opens_with_its_quality_and_needs_no_note(tmp_path):
    log = Log()
    process = log.process().sample("main", 200)
    process.sample("main", 25, 4 * MS, state=logs.KERNEL, clock=logs.TIMER).charge([300])
    assert report_of(log, tmp_path).startswith(
        "Quality: perf 1000 Hz + timer 250 Hz, 100% of CPU time sampled, 100% whole stacks, "
        "0 lost\n\n")


def test_a_low_rate_is_explained_with_what_the_library_noticed(tmp_path):
    log = Log()
    process = log.process().sample("main", 200, 4 * MS, clock=logs.TIMER)
    process.add(logs.NOTICE, 0, 1, "perf events were refused here")
    report = report_of(log, tmp_path)
    assert "timer 250 Hz" in report and "Reached 250 of the 1000 Hz" in report
    assert "perf events were refused here" in report and "perf_event_paranoid" in report


def test_a_brief_process_is_promised_no_perf_event_that_was_refused(tmp_path):
    log = Log()
    process = log.process().sample("main", 5, 4 * MS, clock=logs.TIMER)
    process.conditions({logs.BEFORE_PERF: 20}).add(logs.NOTICE, 0, 1, "refused")
    report = report_of(log, tmp_path)
    assert "perf_event_paranoid" in report and "start of threads" not in report


@pytest.mark.parametrize("clock, conditions, causes", [
    (logs.PERF, {}, []),
    (logs.PERF, {logs.DEEP_STACK: 3800, logs.HELD_UP: 10}, ["so many bytes"]),
    (logs.PERF, {logs.HELD_UP: 3800, 99: 5}, ["held up"]),
    (logs.TIMER, {logs.PERF_DENIED: 4000, logs.TICKED: 800}, ["no perf event", "met only 20.0%"]),
    (logs.TIMER, {logs.BEFORE_PERF: 4000, logs.TICKED: 800, logs.QUEUED: 4000},
     ["start of threads", "met only 20.0%", "crowded"]),
])
def test_a_low_rate_has_the_causes_that_the_log_records(clock, conditions, causes, tmp_path):
    log = Log()
    log.process().sample("main", 200, 20 * MS, clock=clock).conditions(conditions).charge([4000])
    [note] = Profile(log.save(tmp_path / "log")).info()["notes"]
    assert "Reached 50 of the 1000 Hz" in note
    assert causes == [words for words in ("so many bytes", "held up", "no perf event",
                                          "start of threads", "met only 20.0%", "crowded")
                      if words in note]


def test_missing_and_lost_time_are_explained(tmp_path):
    log = Log()
    process = log.process().sample("main", 100)
    process.add(logs.LOST, 1, 0, 20, 20 * MS)
    process.charge([200], startup_ms=50)
    report = report_of(log, tmp_path)
    assert "50.0% of CPU time sampled" in report and "20 lost" in report
    assert "80.0 ms of CPU time is [not sampled]. 50.0 ms of it was start-up" in report
    assert "no cause for 30.0 ms" in report and "Lower PROFILE_HZ" in report


def test_time_in_exec_and_the_loader_has_a_frame(tmp_path):
    log = Log()
    log.process(start_at=60).sample("main", 100).charge([200], loading_ms=50)
    report = report_of(log, tmp_path)
    assert "75.0% of CPU time sampled" in report and "ran an unprofiled program" in report
    assert re.search(r"25.0% +50.0 ms .* \[exec and loader\]", report)
    assert "[exec and loader]" in report_of(log, tmp_path, "--to", "70ms")
    assert "[exec and loader]" not in report_of(log, tmp_path, "--from", "70ms")


def test_the_report_says_where_walks_ended_and_why(tmp_path):
    log = Log()
    process = log.process().sample("main", 50)
    process.sample([process.function("asm", "libfast.so"), "leaf"], 30, walk_end=3)
    process.sample("recurse", 20, walk_end=1)
    report = report_of(log, tmp_path)
    assert re.search(r"30.0% .* in libfast.so: it has no unwind table", report)
    assert re.search(r"20.0% .* in app: .*PROFILE_STACK_LIMIT", report)


def test_scanned_frames_are_marked_and_counted_apart(tmp_path):
    log = Log()
    process = log.process().sample("main;sure", 75)
    guess = process.function("maybe", trust=logs.BY_SCAN)
    process.sample(["main", guess, process.function("asm", "libfast.so")], 25)
    report = report_of(log, tmp_path)
    assert "75.0% whole stacks + 25.0% guessed" in report and "above libfast.so" in report
    assert "asm < maybe ? < main" in report
    for view in ("tree", "callers"):
        assert re.findall(r"(\w+) \?", report_of(log, tmp_path, "-f", view)) == ["maybe"]


def test_recursion_counts_once(tmp_path):
    profile = Profile(simple_log(tmp_path / "log", {"main;a;b;a;a;b;c": 60, "main;d": 40}))
    totals = {row[-2]: row[0] for row in rows_under("by total time", profile.dump())}
    assert totals == {"main": "100%", "a": "60.0%", "b": "60.0%"}


def test_kernel_time_is_the_self_time_of_the_function_that_caused_it(tmp_path):
    log = Log()
    log.process().sample("main;write", 10).sample("main;write", 60, state=logs.KERNEL) \
        .sample("main;compute", 30)
    assert rows_under("by self time", report_of(log, tmp_path))[0] == [
        "70.0%", "70.0", "ms", "70.0%", "60.0%", "write", "app"]


def test_wrappers_do_not_crowd_the_list_by_total_time(tmp_path):
    trunk = "_start;__libc_start_main;main;" + ";".join(f"wrap{i}" for i in range(10)) + ";loop"
    path = simple_log(tmp_path / "log",
                      {f"{trunk};parse;parse_inner;lex": 60, f"{trunk};emit;put": 40})
    rows = rows_under("by total time", Profile(path).dump())
    assert [row[-2] for row in rows] == ["loop", "parse", "emit"]


def test_idle_threads_do_not_drown_a_wall_clock_report(tmp_path):
    log = Log()
    process = log.process(wall=True).sample("main;compute", 400)
    process.sample("main;read", weight_ns=600 * MS, state=logs.WAITING)
    for tid in range(200, 300):
        process.sample("pool;park", weight_ns=1000 * MS, thread=process.thread("pool", tid),
                       state=logs.WAITING)
    report = report_of(log, tmp_path)
    assert [(row[0], row[-2]) for row in rows_under("by self time", report)] == [
        ("60.0%", "read"), ("40.0%", "compute")]
    assert "100 idle threads" in report and "[waiting] < park < pool" in report
    assert rows_under("by self time", report_of(log, tmp_path, "--thread=*"))[0][-2] == "park"


def outline(text, heading):
    """Each row's share, and its name with its indentation."""
    lines = text.split(heading)[1].splitlines()[1:]
    column = min(re.search(r"\w+ +app$", line).start() for line in lines if line.endswith("app"))
    return [(line.split()[0], line[column:-3].rstrip()) for line in lines if line.endswith("app")]


def test_the_tree_and_its_inversion_nest_heaviest_first(tmp_path):
    profile = Profile(simple_log(tmp_path / "log", {
        "main;a;copy": 200, "main;b;copy": 500, "main;b": 299, "main;tiny": 1}))
    assert outline(profile.dump("-f", "tree"), "what it calls") == [
        ("100%", "main"), ("79.9%", "  b"), ("50.0%", "    copy"), ("20.0%", "  a"),
        ("20.0%", "    copy")]
    assert outline(profile.dump("-f", "callers"), "its callers") == [
        ("70.0%", "copy"), ("50.0%", "  b"), ("50.0%", "    main"), ("20.0%", "  a"),
        ("20.0%", "    main"), ("29.9%", "b"), ("29.9%", "  main")]
    assert "tiny" in profile.dump("-f", "tree", "--limit=100")


def test_a_diff_puts_the_biggest_change_first_and_marks_noise(tmp_path):
    base = simple_log(tmp_path / "base", {"main;same": 1000, "main;slow": 100, "main;gone": 200})
    now = Profile(simple_log(tmp_path / "now", {"main;same": 1030, "main;slow": 500}))
    rows = rows_under("change in self time", now.dump("--diff", base))
    assert [(row[0], row[-2]) for row in rows] == [("+400", "slow"), ("-200", "gone"),
                                                   ("~", "same")]


def test_a_normalized_diff_sees_no_change_in_a_longer_run(tmp_path):
    base = simple_log(tmp_path / "base", {"main;a": 300, "main;b": 100})
    now = Profile(simple_log(tmp_path / "now", {"main;a": 900, "main;b": 300}))
    assert "2 functions changed" in now.dump("--diff", base)
    assert "0 functions changed" in now.dump("--diff", base, "--normalize")


def width_of(line):
    return sum(2 if unicodedata.east_asian_width(character) == "W" else 1 for character in line)


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_fits_the_terminal_and_is_coloured_only_there(tmp_path, view):
    long_name = "store::table<std::map<" + "std::vector<int>, " * 20 + "int>>::insert"
    path = simple_log(tmp_path / "log", {f"main;{'deep;er;' * 40}{long_name}": 9, "語" * 90: 5},
                      arguments=["app", "x" * 300])
    assert "\033[" in on_terminal("-f", view, path)
    assert "\033" not in dump("-f", view, path).stdout
    for columns in (40, 80):
        text = on_terminal("-f", view, path, columns=columns, env={"NO_COLOR": "1"})
        assert "\033" not in text and max(map(width_of, text.splitlines())) <= columns
    assert view != "report" or "store::table<std::map<...>>::insert" in text


@pytest.mark.parametrize("view", VIEWS + ["folded", "info"])
def test_hostile_text_stays_text(tmp_path, view):
    hostile = b'a"b\nc</script>;\x1b[2J\xff\xc2\x9b\0z'
    log = Log()
    process = log.process(hostile, arguments=[hostile], settings={hostile: hostile})
    process.add(logs.NOTICE, 0, 0, hostile)
    process.sample([process.function(hostile, hostile.decode(errors="surrogateescape"))]).crash()
    result = dump("-f", view, "--by-thread", log.save(tmp_path / "log"), errors="strict")
    assert result.returncode == 0
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]|b\nc", result.stdout + result.stderr)
    shown = r'a"b\x0ac</script>;\x1b[2J\xff\xc2\x9b\x00z'
    if view == "info":
        assert json.loads(result.stdout)["command"] == shown
    elif view == "folded":
        assert result.stdout.split(";")[2] == shown.replace(";", ":") + " 1000\n"
    else:
        assert shown in result.stdout


@pytest.mark.parametrize("view", VIEWS)
def test_a_log_without_samples_says_so(tmp_path, view):
    log = Log()
    log.process()
    assert re.search("[Nn]o sample", report_of(log, tmp_path, "-f", view))


def test_the_title_is_the_first_command_even_if_its_child_wrote_first(tmp_path):
    log = Log()
    log.process("child", pid=101, start_at=5 * MS).end()
    log.process("make", arguments=["make", "-j2"])
    assert json.loads(report_of(log, tmp_path, "-f", "info"))["command"] == "make -j2"


def test_callers_without_names_yield_to_those_with_and_share_one_note(tmp_path):
    log = Log()
    process = log.process().sample("named;leaf", 30)
    for name in ("liba.so", "libb.so"):
        module = process.module(f"/nowhere/{name}")
        process.sample(["root" + name, process.frame(module, 16), process.frame(module, 32)], 20)
        process.sample(["other" + name, process.frame(module, 16), process.frame(module, 32)], 20)
    report = report_of(log, tmp_path, "--limit=1")
    assert rows_under("by total time", report)[0][-2] == "named"
    assert "72.7% of the time has no name in liba.so, libb.so:" in report


def test_brief_threads_are_blamed_neither_on_setuid_nor_on_unseen_threads(tmp_path):
    log = Log()
    process = log.process(wall=True)
    for tid in range(101, 201):
        process.sample([], thread=process.thread("brief", tid), state=logs.RUNNABLE, walk_end=7)
    process.charge([0] + [1] * 20, other_ms=4)
    notes = " ".join(Profile(log.save(tmp_path / "log")).info()["notes"])
    assert "never caught running" in notes and "is [not sampled]" in notes
    assert "user" not in notes and "did not see start" not in notes


def test_a_stripped_c_library_adds_no_entry_code_to_a_path(tmp_path):
    log = Log()
    process = log.process()
    start = process.function("__libc_start_main", "libc.so.6")
    process.sample([start, process.frame(process.modules["libc.so.6"], 0x500), "main", "work"])
    assert Profile(log.save(tmp_path / "log")).dump().endswith("  work < main\n")
