"""Starting, stopping, toggles, thread filters, markers and stalls."""

import errno
import re
import signal

import pytest

from harness import Profile, compile_program, preload, run, succeed, time_in

BURN_US = 80_000


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program("api_steps.c", tmp_path_factory.mktemp("api") / "api_steps")


@pytest.fixture
def play(program, log):
    """Runs steps (see programs/api_steps.c), and returns the numbers that they print."""
    def play_steps(line, status=0, complaints=(), **settings):
        result = run([program, *line.split()], env=preload(log, **settings), cwd=log.parent)
        lines = result.stderr.splitlines()
        assert result.returncode == status and len(lines) == len(complaints), result.stderr
        assert all(part in line for part, line in zip(complaints, lines)), result.stderr
        return [int(word) for word in result.stdout.split()]
    return play_steps


def burners(log):
    """Those that have about their full time in the log. None may have only a part."""
    stacks = Profile(log).stacks()
    times = {name: time_in(stacks, name) for name in ("first", "second", "third")}
    assert all(time == 0 or time > BURN_US / 2 for time in times.values()), times
    return [name for name, time in times.items() if time]


def test_only_the_started_phase_is_recorded_and_whole_at_once(play, log):
    assert play("recording first start recording second stop_elsewhere recording third die",
                status=-signal.SIGKILL, start="manual") == [0, 0, 1, 0, 0]
    assert burners(log) == ["second"]
    info = Profile(log).info()
    assert info["complete"] and not info["warnings"]
    assert 0.9 * BURN_US < info["cpu_ns"] / 1000 < 1.5 * BURN_US


def test_a_pause_leaves_a_gap_in_one_log(play, log):
    assert play("first pause recording second resume third") == [0, 0, 0]
    assert burners(log) == ["first", "third"]
    info = Profile(log).info()
    assert (info["processes"], info["threads"], info["complete"]) == (1, 1, True)


def test_a_dormant_profiler_leaves_the_path_alone(play, log):
    log.write_text("")
    assert play("first thread:a mark:3 loop:0 fork exec second", start="manual") == []
    assert [path.stat().st_size for path in log.parent.iterdir()] == [0]


def test_a_restart_changes_only_what_it_is_given(play, log):
    assert play("start:out=a,b.prof,hz=500,unwind=cfi,fp first stop "
                "start:OUT=c.prof,mode=wall,stack_limit=64M second sleep:100 stop "
                "start:out=a,b.prof,mode= third", start="manual", clock="timer") == [0] * 5
    assert sorted(path.name for path in log.parent.iterdir()) == ["a,b.prof", "c.prof"]
    assert burners(log.parent / "a,b.prof") == ["first", "third"]
    wall = Profile(log.parent / "c.prof")
    settings = wall.info()["settings"]
    assert [settings[name] for name in ("hz", "unwind", "mode", "clock")] == [
        "500", "cfi,fp", "wall", "timer"]
    assert 60_000 < time_in(wall.stacks(), "[waiting]") < 400_000


def test_misuse_is_refused_and_changes_nothing(play, log):
    (log.parent / "notes").write_text("mine")
    already, invalid = -errno.EALREADY, -errno.EINVAL
    assert play("stop pause resume start:hz=99,mode=fast start:speed=9 start:hz=99,out=no/such "
                "start:out=notes recording start start:hz=5 resume first pause pause start "
                "stop stop", start="manual",
                complaints=["PROFILE_MODE", "speed=9", "No such file", "not a libprof log"]) == [
        already, already, already, invalid, invalid, -errno.ENOENT, -errno.EEXIST, 0, 0, already,
        already, 0, already, already, 0, already]
    assert Profile(log).info()["hz"] == 1000 and burners(log) == ["first"]
    assert (log.parent / "notes").read_text() == "mine"


def test_windows_without_a_time_in_the_path_are_refused(play):
    assert play("start:rotate=1s recording start:rotate=1s,out=%t.prof", start="manual",
                complaints=["needs %t"]) == [-errno.EINVAL, 0, 0]


def test_a_pending_start_can_be_cancelled_or_hurried_but_not_put_off(play):
    assert play("start:start=1h start:start=manual recording stop stop start:start=1h start "
                "recording", start="manual") == [0, -errno.EALREADY, 0, 0, -errno.EALREADY, 0, 0, 1]


def test_a_signal_handler_may_restart_in_the_midst_of_a_marker(play, log):
    assert play("restart_within_markers first mark:1") == []
    assert burners(log) == ["first"] and Profile(log).info()["markers"] == 1


@pytest.mark.parametrize("call", ["unshare", "fork"])
def test_a_signal_handler_is_told_when_its_own_thread_holds_the_profiler_up(play, call):
    assert play(f"resume_within:{call} recording stop") == [-errno.EDEADLK, 1, 0]


def test_without_the_preload_nothing_can_start(program):
    printed = succeed([program, *"start recording stop mark:1 cause reflow".split()])
    assert printed.split() == [str(-errno.ENOSYS), "0", str(-errno.ENOSYS)]


def test_a_delay_and_a_duration_bound_the_recording(play, log):
    assert play("recording await:1 while_recording third", start="300ms", duration="200ms") == [0]
    stacks = Profile(log).stacks()
    assert 0 < time_in(stacks, "second") < 400_000 and time_in(stacks, "third") == 0


def test_a_program_started_after_the_duration_is_not_recorded(play, log):
    assert play("await:0 fork exec recording third", duration="50ms") == [0]
    assert burners(log) == []


@pytest.mark.parametrize("before", ["", "block"])
def test_each_toggle_captures_for_the_duration(play, log, before):
    play(f"{before} first" + " toggle await:1 while_recording third" * 2 + " sleep:300 die",
         status=-signal.SIGKILL, start="manual", toggle="usr2", duration="150ms")
    profile = Profile(log)
    assert time_in(profile.stacks(), "second") > 0 and profile.info()["complete"]
    assert time_in(profile.stacks(), "first") == time_in(profile.stacks(), "third") == 0


def test_the_hosts_own_handler_for_the_toggle_stays_in_view_and_runs(play, log):
    assert play("handle first toggle await:0 second unhandle toggle await:1 third",
                toggle="SIGUSR2") == [1]
    assert burners(log) == ["first", "third"]


def test_an_ignored_toggle_stays_ignored_in_the_next_program(play):
    play("ignore unprofiled toggle", toggle="USR2")


def test_a_host_that_waits_for_the_toggle_still_gets_it(play, log):
    play("block toggle sigwait await:1 first", start="manual", toggle="USR2")
    assert burners(log) == ["first"]
    play("block signalfd", start="manual", toggle="USR2")


def test_a_delayed_start_can_be_hurried_but_not_repeated(play):
    assert play("start:start=1h start:start=1h recording start recording", start="manual") == [
        0, -errno.EALREADY, 0, 0, 1]


def test_a_toggle_that_cannot_open_the_log_says_so(play, log):
    log.write_text("mine")
    assert play("toggle sleep:200 first recording die", status=-signal.SIGKILL, start="manual",
                toggle=12, complaints=["not a libprof log"]) == [0]


def test_a_full_disk_stops_one_recording_but_not_the_next(play, log):
    assert play("start:out=/dev/full first await:0 start:out=next.prof second", start="manual",
                complaints=["No space"])[-1] == 0
    assert burners(log.parent / "next.prof") == ["second"]


@pytest.mark.needs("root")
def test_a_dormant_service_can_record_after_it_drops_privileges(play, log):
    play("setuid:65534 first toggle await:1 second toggle await:0 toggle await:1 third",
         start="manual", toggle="USR2")
    assert Profile(log).info()["samples"] > 20


def test_recordings_of_one_second_get_a_log_each(play, tmp_path):
    play(f"start:out={tmp_path}/%t.prof stop start stop start stop", start="manual")
    assert len(list(tmp_path.glob("2*.prof"))) == 3


def test_a_forked_child_inherits_the_state_and_may_begin_the_log(play, log):
    assert play("fork first start second fork third", start="manual") == [0]
    assert burners(log) == ["second", "third"] and Profile(log).info()["processes"] == 2


@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_a_filter_follows_a_threads_name(play, log, mode):
    play("first name:work-1 second name:other first sleep:300 thread:work-2 thread:extra",
         threads="io, work-[0-9]", mode=mode)
    profile = Profile(log)
    stacks, info = profile.stacks(), profile.info()
    assert burners(log) == ["second", "third"]
    assert info["threads"] == 2 and profile.stacks("--thread=work-*") == stacks
    assert 1.7 * BURN_US < info["cpu_ns"] / 1000 < 2.5 * BURN_US
    if mode == "wall":
        assert 50_000 < time_in(stacks, "[waiting]") < 290_000


def test_a_marker_has_its_text_its_stack_and_the_whole_stack_of_its_cause(play, log):
    play("mark:1 cause reflow")
    listing = Profile(log).dump("--format=markers")
    own, caused = listing.split("3 boxes")
    assert "checkpoint" in own and "some text" in own and re.search(r"\bmark\b", own)
    assert all(name in caused for name in ("_start", "main", "set_width", "style", "invalidate"))
    assert not re.search("prof_|markers_|truncated", listing)


def test_a_flood_of_markers_is_counted_and_costs_no_sample(play, log):
    play("mark:300000 first")
    info = Profile(log).info()
    assert info["markers"] > 2000 and info["markers"] + info["lost_markers"] == 300_000
    assert info["lost_samples"] == 0


@pytest.mark.parametrize("step, mode, culprit", [("loop:0", "cpu", "slow_layout"),
                                                 ("loop:1", "wall", "sleep")])
def test_a_stall_is_blamed_on_its_function(play, log, step, mode, culprit):
    play(step, mode=mode)
    report = Profile(log).dump()
    assert culprit in "\n".join(report[report.lower().index("stall"):].splitlines()[:4])


def test_a_stall_that_began_before_the_start_counts_from_it(play, log):
    play("beat sleep:500 start first beat", start="manual")
    info = Profile(log).info()
    assert 900 * BURN_US < info["longest_stall_ns"] <= info["duration_ns"] + 10 ** 7


def test_a_jump_out_of_a_marker_costs_only_that_one(play, log):
    play("abandon mark:2")
    assert Profile(log).info()["markers"] == 2


def test_a_backtrace_makes_no_system_call_once_they_are_forbidden(play):
    play("strict")


def test_jumps_out_of_markers_use_up_no_room_for_stacks(play, log):
    play("abandon_stacks")
    assert "abandon_stacks" in Profile(log).dump("--format=markers").split(" last")[-1]


def test_threads_that_end_within_markers_use_up_no_room_for_stacks(play, log):
    play("exit_within_markers")
    assert "mark_on_large_stack" in Profile(log).dump("--format=markers").split(" last")[-1]


def test_a_thread_may_be_cancelled_in_the_midst_of_a_start_or_stop(play):
    assert play("cancel start", start="manual") == [0]


def test_time_before_a_renaming_stays_with_the_old_name(play, log):
    play("name:in compute:110 name:out compute:12 " * 4, threads="in")
    assert Profile(log).info()["cpu_ns"] / 1000 > 4 * 100_000
