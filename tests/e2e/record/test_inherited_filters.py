"""A program that lives under an inherited seccomp filter also does so while it is profiled."""

import resource

import pytest

from harness import RUN, Profile, compile_program, preload, run, time_in
from system_calls import listed_calls

# The calls of these deny lists that either the profiler or its trial comes near.
LISTS = {
    "~@debug": "kill=perf_event_open pidfd_getfd ptrace",
    "~@privileged @resources": "kill=bpf capset chroot setfsuid setgroups setresuid setreuid "
                               "setuid sched_setaffinity sched_setscheduler setpriority setrlimit",
    "~@ipc": "kill=ipc memfd_create pipe pipe2 process_madvise process_vm_readv "
             "process_vm_writev shmat shmctl shmdt shmget",
    "firejail": "kill=bpf chroot kcmp mount perf_event_open personality process_vm_readv "
                "process_vm_writev ptrace userfaultfd vmsplice",
    "flatpak": "refuse=chroot clone3 mount perf_event_open ptrace setns unshare",
}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filters")
    return {"FILTER": [compile_program("filtered.c", folder / "filtered", "-lseccomp")],
            "APP": [compile_program("plain_loop.c", folder / "plain_loop")]}


def allow_core_files():
    resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)


def run_line(line, rule, programs, log):
    """In the line, RULE is the filter's step, PRELOAD the variables, and RUN prof-run."""
    meanings = {**programs, "RULE": [rule], "UNSEEN": [f"unseen:{rule}"],
                "RUN": [RUN, "-q", "--no-embed", "-o", log, "--"],
                "PRELOAD": ["env", *(f"{name}={value}" for name, value in preload(log).items())]}
    return run([part for word in line.split() for part in meanings.get(word, [word])],
               cwd=log.parent, preexec_fn=allow_core_files)


def check_whole_profile(line, rule, programs, log):
    result = run_line(f"{line} APP 150", rule, programs, log)
    assert (result.returncode, result.stderr) == (0, "") and list(log.parent.iterdir()) == [log]
    stacks = Profile(log).stacks()
    assert time_in(stacks, "main", "count") > 0 < time_in(stacks, "in_coroutine", "count")


@pytest.mark.parametrize("name", LISTS)
def test_common_deny_lists_leave_a_whole_profile(programs, log, name):
    check_whole_profile("FILTER RULE -- PRELOAD", LISTS[name], programs, log)


@pytest.mark.parametrize("line", [
    "FILTER RULE -- PRELOAD PROFILE_CLOCK=timer",
    "FILTER RULE -- PRELOAD FILTER spawn --",
    "PRELOAD FILTER RULE --",
    "PRELOAD FILTER UNSEEN --",
    "FILTER allow -- PRELOAD FILTER UNSEEN --",
    "FILTER threads-only RULE -- PRELOAD",
])
def test_memory_is_read_however_the_filter_came(programs, log, line):
    check_whole_profile(line, LISTS["~@ipc"], programs, log)


def test_prof_run_works_under_a_filter_against_reading_memory(programs, log):
    check_whole_profile("FILTER RULE -- RUN", LISTS["firejail"], programs, log)


def test_prof_run_takes_a_toggle_under_a_filter_against_shared_memory(programs, log):
    check_whole_profile("FILTER RULE -- env PROFILE_TOGGLE=USR2 RUN", LISTS["~@ipc"], programs, log)


@pytest.mark.needs("no-seccomp")
def test_no_single_call_is_fatal(programs, log):
    """But for clone3, by which the trial starts."""
    tried = 0
    for call in sorted(listed_calls() | {"fstatfs", "wait4"}):
        result = run_line("FILTER RULE -- PRELOAD APP 12", f"kill={call}", programs, log)
        if result.returncode == 0:
            tried += 1
            is_explained = "runs unprofiled" in result.stderr or call == "write"
            assert [file.name for file in log.parent.iterdir()] == [log.name] * (not is_explained)
        else:
            unprofiled = run_line("FILTER RULE -- env APP", f"kill={call}", programs, log)
            assert unprofiled.returncode != 0, call
        for file in log.parent.iterdir():
            file.unlink()
    assert tried > 50


def test_a_needed_call_is_named_once_for_a_whole_tree(programs, log):
    line = "FILTER RULE spawn -- PRELOAD FILTER spawn -- APP 4"
    result = run_line(line, "trap=timer_create", programs, log)
    assert result.returncode == 0 and not log.exists()
    assert result.stderr.count("\n") == 1 and "kills for timer_create" in result.stderr


@pytest.mark.needs("root")
def test_memory_that_cannot_be_read_in_any_way_is_explained(programs, log):
    line = "FILTER RULE spawn -- PRELOAD APP 150 as-nobody"
    result = run_line(line, LISTS["~@ipc"], programs, log)
    assert result.returncode == 0 and "could not read" in str(Profile(log).info()["warnings"])


@pytest.mark.needs("namespaces")
def test_the_trial_does_not_use_up_a_new_namespace_of_pids(programs, log):
    line = "FILTER RULE -- unshare --pid PRELOAD FILTER spawn -- APP"
    assert run_line(line, "allow", programs, log).returncode == 0
