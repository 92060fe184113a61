"""prof-top on logs that grow, are replaced, and are very long."""

import fcntl
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from harness import RUN, TOP, compile_program, record, succeed
from logs import (BY_ROTATION, MS, PERF, SAMPLE, STACK, SYMBOL, THREAD_TIME, USER, WAITING, Log,
                  chunk, number, read_chunks, rich_log, signed, simple_log)
from logs import record as encode
from terminals import Terminal

FAST = ["--delay", "50ms"]


def open_as_writer(path):
    """Holds the lock that says that a log is live."""
    file = open(path, "a+b", buffering=0)
    fcntl.lockf(file, fcntl.LOCK_SH, 1, 1 << 62)
    return file


def new_bytes(process):
    process.flush()
    data, process.log.chunks = b"".join(process.log.chunks), []
    return data


def append(file, process):
    """The date keeps the program from looking idle, however slow this test is."""
    file.write(new_bytes(process))
    os.utime(file.fileno(), (0, 2**31 - 1))


def figure(pid, file, name):
    return int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text())[1])


def test_a_log_appears_grows_in_pieces_ends_and_is_replaced(log):
    process = Log().process()
    with Terminal([TOP, *FAST, "--window", "10m", log]) as terminal:
        terminal.shows("Waiting for a recording")
        with open_as_writer(log) as file:
            file.write(new_bytes(process.sample("main;first", 10)))
            terminal.shows("Live", "first")
            data = new_bytes(process.sample("main;second", 20))
            for piece in data[:5], data[5:60], data[60:]:
                terminal.take_output(0.12)
                file.write(piece)
            terminal.shows("second", "30 samples", without=["damaged"])

            terminal.press("p").shows("Paused")
            file.write(new_bytes(process.sample("main;third", 5)))
            terminal.take_output(0.3)
            terminal.press("s").shows("by total time", "30 samples", without=["third"])
            terminal.press("p").shows("Live", "third")

            # Torn for good: the next chunk is shorter than what is missing.
            process.add(99, random.Random(1).randbytes(2000))
            file.write(new_bytes(process)[:100] + new_bytes(process.sample("main;fourth", 5)))
            terminal.shows("fourth", "damaged")
            process.end()
            file.write(b"".join(process.log.chunks))
        terminal.shows("Ended", "40 samples")

        log.rename(log.with_suffix(".old"))
        simple_log(log, {"main;again": 7}, run=2)
        terminal.shows("again", "7 samples", without=["first"])
        simple_log(log, {"main;in_place": 400, "main;other": 1}, run=3)
        terminal.shows("in_place", "401 samples", without=["again"])


def test_a_writer_that_fails_later_is_reported(log):
    process = Log().process().sample("main;work", 10)
    _, _, _, opening = next(read_chunks(process.log.chunks[0]))
    with open_as_writer(log) as file, Terminal([TOP, *FAST, log]) as terminal:
        append(file, process)
        terminal.shows("Live", "work", without=["in full"])
        with open(log, "r+b") as start:
            start.write(chunk(opening, compress=False, flags=1))
        terminal.shows("could not be written in full")


@pytest.mark.parametrize("names, shown", [(["00", "00-2", "01"], "01"),
                                          (["00", "00-2", "00-3"], "00-3"),
                                          (["00-9", "00-77", "01-77", "02-9"], "01-77")])
def test_a_number_after_the_time_is_told_from_the_rest_of_the_name(tmp_path, names, shown):
    paths = [simple_log(tmp_path / f"20240101T0000{name}.prof", {"main": 1}) for name in names]
    with open_as_writer(paths[1]):
        assert f"T0000{shown}.prof " in succeed([TOP, paths[1].name], cwd=tmp_path)


def test_it_follows_a_rotation_and_then_a_new_run(tmp_path):
    def at(time):
        return tmp_path / f"100%.20240101T{time}.prof"

    simple_log(at("000000"), {"main;stale": 5}, run=9)
    recording = Log()
    opening = recording.chunks[0]
    early, late = recording.process(), recording.process(pid=101)
    with open_as_writer(at("000100")) as first, \
            Terminal([TOP, *FAST, "-w", "10m", tmp_path / "100%%.%t.prof"]) as by_pattern, \
            Terminal([TOP, *FAST, "-w", "10m", at("000100")]) as by_name:
        def show(*parts, without=()):
            for terminal in by_pattern, by_name:
                terminal.shows(*parts, without=["stale", *without])

        late.flush()
        append(first, early.sample("main;before", 10))
        show("Live", "before")
        early.end(BY_ROTATION)
        first.write(recording.chunks.pop())
        with open_as_writer(at("000100-2")) as second:
            second.write(opening)
            early = recording.process(start_at=early.now, image_key=early.identity)
            append(second, early.sample("main;after", 20))
            show("Live", "000100-2.prof", "before", "after", "30 samples", "1 thread")
            late.sample("main;straggler", 5).end(BY_ROTATION)
            first.write(recording.chunks.pop())
            show("straggler", "35 samples")
            assert "after" in succeed([TOP, "-w", "10m", at("000100")])
            early.end()
            second.write(recording.chunks.pop())
        first.close()
        show("Ended", "35 samples")
        simple_log(at("000200"), {"main;restarted": 7}, run=2)
        by_pattern.shows("restarted", "7 samples", without=["after"])
        by_name.press("s").shows("by total time", "35 samples")
    assert "15 samples" in succeed([TOP, at("000100")])


@pytest.mark.parametrize("seed", range(5))
def test_a_pattern_finds_its_newest_log_among_odd_names(tmp_path, seed):
    chance = random.Random(seed)
    times = [(f"2024010{chance.randint(1, 2)}T00000{chance.randint(0, 1)}", chance.randint(1, 12))
             for _ in range(8)]
    names = {time: f"a.{time[0]}{f'-{time[1]}' * (time[1] > 1)}.prof" for time in times}
    junk = ["-", "T", ".", "%t", "\udcff", f"-{'9' * 30}x"]
    odd = ["".join(["a.", "20990101T000000"[:chance.randint(10, 15)],
                    *chance.choices(junk, k=chance.randint(1, 3)), chance.choice(["", ".prof"])])
           for _ in range(30)]
    data = simple_log(tmp_path / "b.20990101T000000.prof", {"main": 1}).read_bytes()
    for name in *names.values(), *odd:
        (tmp_path / name).write_bytes(data)
    os.mkfifo(tmp_path / "a.20980101T000000.prof")
    assert f"Ended: {names[max(times)]} " in succeed([TOP, "a.%t.prof"], cwd=tmp_path)


def test_the_table_moves_on_while_the_program_is_idle(log):
    recording = Log()
    busy, waiting = recording.process(), recording.process(pid=101, wall=True)
    with open_as_writer(log) as file:
        file.write(new_bytes(busy.sample("main;burst", 10)) +
                   new_bytes(waiting.sample("main;nap", 1, 100 * MS, state=WAITING)))
        os.utime(log, (1, 1))
        table = succeed([TOP, log])
    assert "Live" in table and "burst" not in table
    assert "waiting for 5.00 s" in table and "nap" in table


def add_second(process, stack, count=20_000):
    """Adds a second's samples at little cost to the test."""
    step_ns = 1000 * MS // count
    process.sample(stack, 1, step_ns)
    process.pending.append((count - 1) * encode(SAMPLE, 1, signed(step_ns), process.stack(stack),
                                                step_ns, USER, PERF))
    process.now += (count - 1) * step_ns
    process.last_sample_at = process.now
    return process


def add_stack(process, frames):
    """Returns the id of its root."""
    first = process.next_id(STACK, len(frames))
    body = number(first) + b"\0" + number(len(frames)) + frames
    process.pending.append(number(STACK) + number(len(body)) + body)
    return first


def add_churn(process, second):
    """Stacks, a thread and a process that are never seen again, and code that is named anew."""
    frames = [process.function(name) for name in "abcd"]
    frames = 200 * random.Random(second).choices(frames, k=100)
    add_stack(process, bytes(frames))
    for place in range(20):
        process.add(SYMBOL, process.modules["app"], (1 << 30) + 16 * place, 16, f"{second:900}")
    process.add(THREAD_TIME, process.thread(f"brief{second}", 1000 + second), process.now, 0, 1)
    process.log.process(pid=2000 + second, start_at=process.now,
                        arguments=[f"{second:9000}"]).end()


def peak_kib(log):
    """Of a new prof-top, once it has read the log."""
    with Terminal([TOP, "--window", "1s", log]) as terminal:
        terminal.shows("steady", "old_wait", "sleeper", "q quit", without=["unknown", "truncated"])
        return figure(terminal.child.pid, "status", "VmHWM")


def test_a_refresh_reads_only_what_is_new_and_memory_stays_bounded(log):
    process = Log().process(wall=True)
    sleeper = process.thread("sleeper", 101)
    process.sample("main;old_wait", thread=sleeper, state=WAITING)
    process.clock = PERF
    peaks = []
    with open_as_writer(log) as file, Terminal([TOP, *FAST, "--window", "1s", log]) as terminal:
        pid = terminal.child.pid
        for seconds in range(100), range(100, 500):
            for second in seconds:
                add_churn(process, second)
                append(file, add_second(process, "main;steady", 500))
            peaks.append(peak_kib(log))
        assert peaks[1] < 1.5 * peaks[0], peaks

        append(file, add_second(process, "main;caught_up"))
        before = terminal.shows("caught_up") and figure(pid, "io", "rchar")
        append(file, add_second(process, "main;latest"))
        terminal.shows("latest", "old_wait", without=["unknown", "truncated"])
        assert figure(pid, "io", "rchar") - before < log.stat().st_size / 10


def test_stacks_that_were_sampled_once_are_forgotten(log):
    process = Log().process(wall=True)
    process.sample("main;old_wait", thread=process.thread("sleeper", 101), state=WAITING)
    process.clock = PERF
    frames, peaks = 50_000 * bytes([process.function("deep")]), []
    with open_as_writer(log) as file:
        for seconds in 6, 40:
            for _ in range(seconds):
                for _ in range(16):
                    process.add(SAMPLE, 1, 0, add_stack(process, frames), 1, USER, PERF)
                append(file, add_second(process, "main;steady", 10))
            peaks.append(peak_kib(log))
    assert peaks[1] < 1.6 * peaks[0], peaks


def test_a_log_with_every_kind_of_record_is_shown(log):
    table = succeed([TOP, rich_log().save(log)])
    assert all(part in table for part in ["a::b<int>", "request", "a.lua", "[lost]", "! refused"])


@pytest.mark.needs("tracing")
def test_it_agrees_with_prof_dump_and_opens_each_file_once(tmp_path, log):
    source = tmp_path / "two.c"
    source.write_text("""#include <time.h>
        static volatile int sink;
        static inline void inlined(void) { for (int i = 0; i < 3000000; i++) sink++; }
        __attribute__((noinline)) void called(void) { for (int i = 0; i < 1000000; i++) sink++; }
        int main(int count, char **words) { while (count > 1 || clock() < 200000) {
            inlined(); called(); } }""")
    program = compile_program(source, tmp_path / "two")
    stacks = record([program], log).stacks()
    table = succeed([TOP, "--window", "10m", log])
    for name in "inlined", "called":
        dumped_us = sum(weight for stack, weight in stacks.items() if stack[-1] == name)
        shown_ms = float(re.search(rf"([\d.]+) ms .* {name} ", table)[1])
        assert abs(shown_ms - dumped_us / 1000) < 20

    live, trace = tmp_path / "live.prof", tmp_path / "trace"
    with subprocess.Popen([RUN, "-q", "--no-embed", "-o", live, program, "on"]) as recorder:
        try:
            with Terminal(["strace", "-o", trace, "-e", "openat", TOP, *FAST, live]) as terminal:
                summaries = set()
                terminal.shows("Live", "inlined", "called")
                terminal.until(lambda: summaries.add(terminal.lines()[2]) or len(summaries) > 3)
                recorder.terminate()
                assert terminal.shows("Ended", "inlined").press("q").status() == 0
        finally:
            recorder.terminate()
    assert trace.read_text().count(f'"{program}"') == 1


def test_python_functions_have_their_names_and_files(tmp_path, log):
    script = tmp_path / "job.py"
    script.write_text("import time\ndef crunch():\n    while time.process_time() < 0.25:\n"
                      "        for i in range(10000): i * i\ncrunch()\n")
    record(["/usr/bin/python3", script], log)
    table = succeed([TOP, log])
    assert re.search(r"functions by self time.*\n.* crunch +job.py:2", table)
