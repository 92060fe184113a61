"""prof-dump names the code of other architectures."""

import re
import shutil

import pytest

import logs
from dumping import build_id, functions_of, log_of_addresses
from harness import Profile, compile_program, succeed

TARGETS = {"aarch64": ("aarch64-linux-gnu", logs.AARCH64, []),
           "arm": ("arm-linux-gnueabihf", logs.ARM, ["-marm"]),
           "thumb": ("arm-linux-gnueabihf", logs.ARM, ["-mthumb"]),
           "i386": ("i686-linux-gnu", logs.I386, [])}
FILLING = re.compile(r"\.word|\tnop$|\tud|%eiz|0x0\(%e.i\)|xchg")
each_target = pytest.mark.parametrize("target", TARGETS)


class Program:
    def __init__(self, folder, target, *flags):
        self.triplet, self.machine, own_flags = TARGETS[target]
        self.folder = folder
        self.path = compile_program("named.c", folder / "app", *own_flags, *flags,
                                    compiler=f"{self.triplet}-gcc")

    def tool(self, name, *arguments):
        return succeed([f"{self.triplet}-{name}", *arguments, self.path])

    def instructions(self, *options):
        """Maps each function to the addresses of its instructions, as objdump lists them."""
        blocks = re.findall(r"^\w+ <(.+)>:\n((?:.+\n)*)", self.tool("objdump", "-d", *options),
                            re.MULTILINE)
        return {name: [int(line.split(":")[0], 16) for line in lines.splitlines()
                       if ":" in line and not FILLING.search(line)]
                for name, lines in blocks}

    def profile(self, addresses, **details):
        return Profile(log_of_addresses(self.folder / "log", self.path, addresses,
                                        machine=self.machine, **details))


@each_target
def test_every_instruction_has_its_function_and_inlined_code_its_line(tmp_path, target):
    program = Program(tmp_path, target)
    code = program.instructions()
    for name in "churn", "main", "_start":
        assert set(program.profile(code[name]).stacks("--no-inline")) == {(name,)}
    profile = program.profile(code["churn"])
    assert set(profile.stacks()) == {("churn",), ("churn", "stir")}
    assert re.search(r"named.c:12 +stir", profile.dump("-f", "lines"))


def test_arm_functions_that_share_an_unwind_entry_keep_their_own_names(tmp_path):
    program = Program(tmp_path, "thumb")
    code = program.instructions()
    profile = program.profile(code["frame_dummy"], function_start=code["_start"][0])
    assert set(profile.stacks()) == {("frame_dummy",)}


@pytest.mark.parametrize("target, flags", [
    ("aarch64", ""), ("aarch64", "-no-pie -Wl,-z,force-bti,-z,pac-plt"), ("thumb", ""),
    ("arm", "-Wl,--long-plt"), ("i386", ""), ("i386", "-no-pie -fno-pie"),
    ("i386", "-Wl,-z,now,-z,ibtplt")])
def test_stubs_are_named_as_objdump_names_them(tmp_path, target, flags):
    program = Program(tmp_path, target, *flags.split())
    stubs = {name: addresses for name, addresses in program.instructions().items()
             if name.endswith("@plt")}
    assert {"printf@plt", "strtoul@plt"} <= stubs.keys()
    for name, addresses in stubs.items():
        assert set(program.profile(addresses).stacks()) == {(name,)}


@each_target
def test_a_stub_of_a_static_program_is_named_by_its_resolver(tmp_path, target):
    program = Program(tmp_path, target, "-static")
    section = re.search(r" \.i?plt +PROGBITS +(\w+) \w+ (\w+)", program.tool("readelf", "-SW"))
    start, size = (int(word, 16) for word in section.groups())
    names = {name for name, in program.profile(range(start, start + size, 4)).stacks()}
    assert "memchr@plt" in names


@each_target
@pytest.mark.parametrize("is_stripped", [False, True])
def test_hot_instructions_come_from_the_right_objdump(tmp_path, target, is_stripped):
    program = Program(tmp_path, target)
    churn = program.instructions()["churn"]
    if is_stripped:
        program.tool("strip")
    listing = program.profile(churn, function_start=churn[0]).dump("-f", "asm")
    assert [int(word, 16) for word in re.findall(r"% +(\w+)  ", listing)] == churn
    assert "mul" in listing


def test_a_sysroot_serves_processes_of_both_word_sizes_in_one_log(tmp_path):
    root, run = tmp_path / "root", logs.Log()
    (root / "bin").mkdir(parents=True)
    for pid, (target, name) in enumerate([("aarch64", "sh"), ("thumb", "ls")], 100):
        program = Program(tmp_path, target)
        start = functions_of(program.path)["churn"].start & ~1
        process = run.process(name, pid=pid, machine=program.machine)
        module = process.module(f"/bin/{name}", build_id(program.path), logs.MAIN)
        process.sample([process.frame(module, start)])
        shutil.move(program.path, root / target)
        (root / "bin" / name).symlink_to(f"/{target}")
    profile = Profile(run.save(tmp_path / "log"))
    assert {stack[::2] for stack in profile.stacks("--sysroot", root, "--by-thread", "--no-inline")
            } == {("sh (pid 100)", "churn"), ("ls (pid 101)", "churn")}
    # This machine's programs of those names were not "rebuilt": they are another machine's.
    assert profile.info()["warnings"] == [] and "Use --sysroot" in profile.dump()


def test_a_logged_symbol_may_have_the_thumb_bit(tmp_path):
    run = logs.Log()
    process = run.process(machine=logs.ARM)
    process.add(logs.SYMBOL, 0, 0x101, 0x10, "compiled")
    process.sample([process.frame(0, 0x100)])
    assert set(Profile(run.save(tmp_path / "log")).stacks()) == {("compiled",)}
