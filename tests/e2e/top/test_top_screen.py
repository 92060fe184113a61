"""prof-top's keys and screen, on a terminal device."""

import os
import re
import signal

import pytest

from harness import TOP, run, succeed
from logs import (BY_EXEC, CHILD_END, CHILDREN_TIME, LOST, MS, NOTICE, WAITING, Log, heap_log,
                  simple_log)
from terminals import DOWN, END, ENTER, ESCAPE, Terminal


@pytest.fixture
def two_threads(log):
    recording = Log()
    process = recording.process()
    helper = process.thread("helper", 101)
    process.sample("main;load;parse", 300).sample("main;load;load;parse", 100)
    process.sample("main;check;parse", 100).sample("main;check", 200)
    process.sample("start;zip", 300, thread=helper).charge([700, 300])
    return recording.save(log)


def functions(terminal):
    table = re.split(r"(?:functions|callers) by.*", terminal.text())[-1]
    return re.findall(r"(?m)^ *[\d.]+% .* [\d.]+%  +(\w+)", table)


def lists(terminal, *names):
    return terminal.until(lambda: functions(terminal) == list(names))


def test_keys_sort_and_filter(two_threads):
    with Terminal([TOP, two_threads]) as terminal:
        terminal.shows("Ended", "Its last 1.00 s", "helper (tid 101)")
        lists(terminal, "parse", "zip", "check", "main", "load", "start")
        lists(terminal.press("s"), "main", "parse", "load", "zip", "check", "start")
        lists(terminal.press("s"), "check", "load", "main", "parse", "start", "zip")
        lists(terminal.press("/ARé\x7f" + ENTER), "parse", "start").shows("Filter: AR ")
        terminal.press("/q").shows("No row matches")
        terminal.press(ESCAPE).shows("zip", without=["Filter"])
        terminal.press("?").shows("pause or go on").press("x").shows("zip")
        assert terminal.press("q").status() == 0 and terminal.is_restored()


def test_callers_lead_up_the_stack_and_back(two_threads):
    with Terminal([TOP, two_threads]) as terminal:
        lists(terminal.shows("parse").press(ENTER), "load", "check").shows("Callers of parse")
        assert re.search(r"40.0% +400 ms .* load", terminal.text())
        lists(terminal.press(DOWN + ENTER), "main").shows("Callers of parse < check")
        assert re.search(r"10.0% +100 ms .* main", terminal.text())
        terminal.press(ENTER).shows("No caller")
        lists(terminal.press(ESCAPE), "main")
        lists(terminal.press(ESCAPE), "load", "check")


def test_a_thread_can_be_chosen(two_threads):
    with Terminal([TOP, two_threads]) as terminal:
        terminal.shows("parse").press("\t" + DOWN + ENTER).shows("Only the thread helper")
        lists(terminal, "zip", "start").press(ESCAPE).shows("parse", without=["Only"])


def test_wall_mode_shows_waiting_and_can_hide_it(log):
    recording = Log()
    process = recording.process(wall=True).sample("main;nap", 1, 60_000 * MS, state=WAITING)
    process.sample("main;work", 1000, clock=0).charge([1000])
    with Terminal([TOP, recording.save(log)]) as terminal:
        terminal.shows("1.00 s of CPU time", "waiting for 4.00 s", "nap")
        terminal.press("w").shows("Waiting time is hidden", "work", without=["nap"])


def test_a_pause_does_not_hold_the_first_table_back(log):
    with Terminal([TOP, log]) as terminal:
        terminal.shows("Waiting for a recording").press("p?").shows("Any key").press("x")
        simple_log(log, {"main;work": 3})
        terminal.shows("Paused", "work")


def test_it_follows_the_size_of_the_terminal(log):
    simple_log(log, {f"main;function_{i:03}": 100 - i for i in range(60)})
    with Terminal([TOP, log], env={"COLUMNS": "200", "LINES": "90"}) as terminal:
        terminal.shows("where", "function_010", without=["function_059"])
        terminal.press(END).shows("function_059", without=["function_010"])
        terminal.resize(30, 6)
        terminal.shows("function_059", "q quit", without=["where", "total"])
        terminal.resize(41, 12)
        terminal.shows("...\n", "Enter callers  Esc back")
        for size in (1, 1), (3, 2), (9, 40), (300, 80):
            terminal.resize(*size)
            terminal.press("tt").take_output(0.05)
        terminal.shows("where", "function_000", "function_059")


def test_what_another_program_prints_is_painted_over(two_threads):
    with Terminal([TOP, two_threads]) as terminal:
        before = terminal.shows("parse", "Tab threads").text()
        os.write(terminal.device, 8 * b"\r\na line from the server")
        terminal.shows("from the server", without=["Ended"]).press("\x0c")
        terminal.until(lambda: terminal.text() == before)


def test_a_terminal_that_cannot_move_its_cursor_gets_the_plain_table(tmp_path, two_threads):
    (tmp_path / "source").write_text("glass|a simple terminal,\n\tam, cols#80, cr=\\r, ind=\\n,\n")
    succeed(["tic", "-o", tmp_path, tmp_path / "source"])
    with Terminal([TOP, two_threads], env={"TERM": "glass", "TERMINFO": str(tmp_path)}) as terminal:
        assert terminal.status() == 0 and "parse" in terminal.text()


def test_hostile_and_wide_names_stay_text_in_their_column(log):
    simple_log(log, {"\x1b]0owned\x07\x1b[2J%n%s": 4, "日本語" * 40: 3, "a\nb\udcff\u202e": 2,
                     "plain": 1}, name="\x1b[41mapp")
    with Terminal([TOP, log]) as terminal:
        terminal.shows(r"\x1b]0owned\x07\x1b[2J%n%s", r"\x1b[41mapp", "日本語日本語", r"a\x0ab\xff",
                       "q quit")
        rows = [line for line in terminal.lines() if line.endswith("  app")]
        assert len(rows) == 4 and len({len(row) + len(re.findall("[日本語]", row))
                                       for row in rows}) == 1
        assert b"\x1b]0" not in terminal.output and b"\x1b[41m" not in terminal.output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGRTMIN])
def test_a_signal_restores_the_terminal(two_threads, number):
    with Terminal([TOP, two_threads], env={"TERM": "unheard-of"}) as terminal:
        assert not terminal.shows("parse").is_restored()
        if number == signal.SIGINT:
            terminal.press("\x03")
        else:
            terminal.child.send_signal(number)
        assert terminal.status() == -number and terminal.is_restored()
        assert b"\x1b[?1049l" in terminal.output


def test_it_ends_with_its_terminal_even_under_nohup(two_threads):
    with Terminal(["sh", "-c", 'trap "" HUP; exec "$@"', "sh", TOP, two_threads]) as terminal:
        terminal.shows("parse").hang_up()
        assert terminal.child.wait(30) == 0


def test_ctrl_z_gives_the_terminal_back_until_fg(two_threads):
    script = '"$@"; echo "stopped $?"; read -r line; fg'
    with Terminal(["sh", "-mc", script, "sh", TOP, two_threads]) as terminal:
        assert terminal.shows("parse").press("\x1a").shows("stopped 148").is_restored()
        terminal.screen.reset()
        assert not terminal.press(ENTER).shows("parse", "q quit").is_restored()
        assert terminal.press("q").status() == 0 and terminal.is_restored()


def test_without_a_terminal_it_prints_the_last_seconds_once(log):
    recording = Log()
    process = recording.process().sample("main;early", 100, 100 * MS).charge([13_000])
    process.flush()
    process.sample("main;late", 16, 100 * MS).wait(100).add(LOST, 1, process.now, 100, 100 * MS)
    process.wait(300).charge([15_000])
    table = succeed([TOP, "--window", "2s", recording.save(log)])
    assert "\x1b" not in table and "early" not in table
    assert re.findall(r"(?m)^ *([\d.]+)% .*%  (\S.*?)(?:  |$)", table)[:3] == [
        ("80.0", "late"), ("15.0", "[not sampled]"), ("5.0", "[lost]")]
    assert "5.0% lost, 15.0% not sampled" in table


def test_the_start_of_programs_counts_once_and_only_in_the_window(log):
    recording = Log()
    recording.process(pid=99, start_at=500 * MS).charge([400], loading_ms=400).end()
    recording.process(start_at=1000 * MS).sample("main;wrapper", 500).charge([500]).end(BY_EXEC)
    # After a program that was recorded from outside, the library counts that one's time again.
    recording.process(start_at=1600 * MS).charge([600], loading_ms=600).end()
    recording.process(pid=101, start_at=2000 * MS).charge([400], loading_ms=400).end()
    table = succeed([TOP, "--window", "1s", recording.save(log)])
    assert "1.00 s of CPU time" in table and "0.0% not sampled" in table
    assert re.search(r"50.0% +500 ms .* \[exec and loader]", table)


@pytest.mark.parametrize("ending", ["early", "late", "exec", "killed"])
def test_only_unrecorded_children_add_to_the_time_that_is_not_sampled(log, ending):
    recording = Log()
    parent = recording.process()
    child = recording.process(pid=101, parent_pid=100).sample("main;work", 500).charge([500])
    child.add(CHILDREN_TIME, child.now, 500 * MS, 0, 0)
    if ending == "exec":
        child.end(BY_EXEC)
        child = recording.process(pid=101, parent_pid=100, start_at=500 * MS)
        child.add(CHILDREN_TIME, child.now, 500 * MS, 0, 0)
    if ending == "killed":
        child.crash()
        parent.add(CHILD_END, 600 * MS, 101, signal.SIGKILL, 502 * MS, 1)
    elif ending != "late":
        child.end()
    parent.now = 600 * MS
    parent.add(CHILDREN_TIME, parent.now, 0, 1002 * MS, 1002 * MS)
    parent.flush()
    if ending == "late":
        child.end()
    table = succeed([TOP, recording.save(log)])
    assert "1.00 s of CPU time" in table and "50.0% not sampled" in table
    assert "! [not sampled] includes child processes" in table


def test_a_log_that_lacks_its_start_or_its_end_is_shown_with_a_warning(log):
    recording = Log()
    process = recording.process()
    for _ in range(3):
        process.sample("main;work", 100).flush()
    recording.save(log)
    for data in b"".join(recording.chunks[2:]), b"".join(recording.chunks)[:-5]:
        log.write_bytes(data)
        os.utime(log, (1, 1))
        table = succeed([TOP, "--window", "50ms", log])
        assert "50 samples" in table and "damaged or missing" in table


def test_warnings_that_find_no_room_are_counted(log):
    recording = Log()
    process = recording.process().sample("main")
    for word in "first", "second", "third", "fourth":
        process.add(NOTICE, 0, 0, word)
    assert "! fourth\n" in succeed([TOP, recording.save(log)])
    with Terminal([TOP, log]) as terminal:
        terminal.shows("! first\n! second (and 2 more; --once lists them)\n")


def test_bad_input_gets_a_clear_error(tmp_path):
    (tmp_path / "text").write_text("This is no log.\n")
    heap_log(tmp_path / "heap", has_time=False)
    (tmp_path / "stub").write_bytes((tmp_path / "heap").read_bytes()[:90])
    os.utime(tmp_path / "stub", (1, 1))
    for words, status, message in [
            (["text"], 1, "is not a libprof log"), (["absent"], 1, "No such file"),
            (["."], 1, "not a regular file"), (["heap"], 1, "holds no CPU time"),
            (["stub"], 1, "nothing has been recorded"),
            ([], 2, "name one process"), (["--window", "0", "heap"], 2, "takes a time"),
            (["--hz", "99", "heap"], 2, "need a pid"), (["a", "b"], 2, "app.%t.prof"),
            (["%p.%t.prof"], 1, "in place of %p"), (["%t.prof"], 1, "No such file")]:
        result = run([TOP, *words], cwd=tmp_path)
        assert (result.returncode, result.stdout) == (status, "") and message in result.stderr


def test_a_late_error_is_said_on_the_restored_terminal(log):
    with Terminal([TOP, log], env={"TERM": "xterm"}) as terminal:
        terminal.shows("Waiting for a recording")
        heap_log(log, has_time=False)
        assert terminal.status() == 1 and terminal.is_restored()
        assert b"holds no CPU time" in terminal.output.split(b"\x1b[?1049l")[-1]
