"""Names come from wherever they are kept, and are never wrong."""

import json
import lzma
import os
import random
import re
import resource
import shutil

import pytest

import logs
from dumping import build_id, dump, functions_of, log_of_addresses, refusal
from harness import PROGRAMS, Profile, compile_program, succeed

WITH_DWARF = {("churn",), ("churn", "stir")}


def build(folder, *flags, compiler=None):
    """Builds the program, and a log with a sample at each byte of its local function."""
    binary = compile_program("named.c", folder / "app", "-rdynamic", *flags, compiler=compiler)
    churn = functions_of(binary)["churn"]
    return binary, Profile(log_of_addresses(folder / "log", binary, churn, churn.start))


def names(profile, *options):
    return set(profile.stacks(*options))


def is_unnamed(profile, *options):
    return [re.fullmatch(r"app\+0x\w+", ";".join(stack)) is not None
            for stack in names(profile, *options)] == [True]


def split_off_debug_file(binary, debug_file, *strip_options):
    """Strips the binary and records it afresh, as it now is."""
    churn = functions_of(binary)["churn"]
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    succeed(["objcopy", "--only-keep-debug", "--compress-debug-sections", binary, debug_file])
    succeed(["objcopy", "--strip-all", *strip_options, binary])
    log_of_addresses(binary.parent / "log", binary, churn, churn.start)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5 -gz"), ("gcc", "-no-pie -flto"),
    ("gcc", "-gsplit-dwarf"), ("clang", "-gdwarf-4"), ("clang", "-gdwarf-5 -ffunction-sections")])
def test_inlined_frames_and_lines_come_from_any_dwarf(tmp_path, compiler, flags):
    _, profile = build(tmp_path, *flags.split(), compiler=compiler)
    assert names(profile) == WITH_DWARF
    assert names(profile, "--no-inline") == {("churn",)}
    assert re.search(r"named.c:12 +stir", profile.dump("-f", "lines"))


def test_stripped_code_is_grouped_by_function_and_not_given_to_a_neighbour(tmp_path):
    binary, profile = build(tmp_path)
    start = functions_of(binary)["churn"].start
    succeed(["strip", binary])
    assert names(profile) == {(f"app+0x{start:x}",)}
    assert re.search(r"100% of the time has no name in app: stripped code", profile.dump())


def test_public_aliases_stubs_and_sizeless_symbols_are_named(tmp_path):
    binary, _ = build(tmp_path)
    listing = succeed(["objdump", "-d", binary])
    stub, sizeless = (int(re.search(rf"(\w+) <{name}>:", listing)[1], 16)
                      for name in ("printf@plt", "sizeless"))
    addresses = [functions_of(binary)["twice"].start, stub + 1, sizeless + 2]
    assert names(Profile(log_of_addresses(tmp_path / "log", binary, addresses))) == {
        ("twice",), ("printf@plt",), ("sizeless",)}


def test_the_c_library_goes_by_its_public_names(tmp_path):
    library = succeed(["gcc", "-print-file-name=libc.so.6"]).strip()
    exported = functions_of(library, "-D", "--without-symbol-versions")
    wanted = ["malloc", "free", "pthread_create", "nanosleep"]
    path = log_of_addresses(tmp_path / "log", library, [exported[name].start for name in wanted])
    assert names(Profile(path), "--no-inline") == {(name,) for name in wanted}


def test_a_debug_file_is_found_by_its_build_id(tmp_path):
    binary, profile = build(tmp_path)
    digits = build_id(binary).hex()
    folder = tmp_path / "root/usr/lib/debug"
    split_off_debug_file(binary, folder / f".build-id/{digits[:2]}/{digits[2:]}.debug")
    assert is_unnamed(profile)
    assert names(profile, "--debug-dir", folder) == WITH_DWARF
    assert names(profile, "--sysroot", tmp_path / "root") == WITH_DWARF


def test_a_debug_link_is_followed_only_to_the_right_file(tmp_path):
    binary, profile = build(tmp_path, "-Wl,--build-id=none")
    debug_file = tmp_path / ".debug/symbols"
    split_off_debug_file(binary, debug_file, f"--add-gnu-debuglink={debug_file}")
    assert names(profile) == WITH_DWARF
    compile_program("named.c", debug_file, "-Wl,--build-id=none", "-DVARIANT=41")
    assert is_unnamed(profile)


def test_dwarf_shared_by_dwz_is_found_under_a_sysroot(tmp_path):
    binary, profile = build(tmp_path)
    sibling = compile_program("named.c", tmp_path / "sibling", "-DVARIANT=41")
    (tmp_path / "root/debug").mkdir(parents=True)
    succeed(["dwz", "-m", tmp_path / "root/debug/shared", "-M", "/debug/shared", binary, sibling])
    assert names(profile, "--sysroot", tmp_path / "root") == WITH_DWARF


def test_mini_debug_info_names_local_functions(tmp_path):
    binary, profile = build(tmp_path)
    mini = tmp_path / "mini"
    split_off_debug_file(binary, mini)
    succeed(["objcopy", "--strip-all", "--keep-symbol=churn", mini])
    mini.write_bytes(lzma.compress(mini.read_bytes()))
    succeed(["objcopy", f"--add-section=.gnu_debugdata={mini}", binary])
    assert names(profile) == {("churn",)}


def test_files_of_another_machine_are_read_from_a_sysroot(tmp_path):
    (tmp_path / "opt/there").mkdir(parents=True)
    binary, _ = build(tmp_path / "opt/there")
    churn = functions_of(binary)["churn"]
    profile = Profile(log_of_addresses(tmp_path / "log", binary, churn, churn.start,
                                       "/opt/there/app"))
    assert is_unnamed(profile) and "the file is not here" in profile.dump()
    assert names(profile, "--sysroot", tmp_path) == WITH_DWARF


@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_a_rebuilt_file_is_noticed_and_the_old_one_can_be_given(tmp_path, flag):
    binary, profile = build(tmp_path, flag)
    (tmp_path / "old").mkdir()
    shutil.copy2(binary, tmp_path / "old/app.before")
    compile_program("named.c", binary, "-rdynamic", flag, "-DVARIANT=41")
    assert is_unnamed(profile)
    assert f"{binary} was rebuilt" in dump(profile.log).stderr
    assert names(profile, "--debug-dir", tmp_path / "old") == WITH_DWARF
    assert profile.info("--debug-dir", tmp_path / "old")["warnings"] == []


def test_a_deleted_copy_is_named_from_another_with_its_build_id(tmp_path):
    binary, _ = build(tmp_path)
    log = logs.Log()
    process = log.process()
    for path in (binary, tmp_path / "copy"):
        module = process.module(path, build_id(binary))
        process.sample([process.frame(module, functions_of(binary)["churn"].start)])
    assert Profile(log.save(tmp_path / "log")).stacks("--no-inline") == {("churn",): 2000}


def test_a_module_path_that_leads_to_a_pipe_or_to_garbage_does_no_harm(tmp_path):
    binary, profile = build(tmp_path)
    binary.write_bytes(binary.read_bytes()[:2000])
    assert is_unnamed(profile)
    binary.unlink()
    os.mkfifo(binary)
    assert is_unnamed(profile)


@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_embedded_names_outlive_a_rebuild_and_are_only_appended_once(tmp_path, flag):
    binary, profile = build(tmp_path, flag)
    original, lines = profile.log.read_bytes(), profile.dump("-f", "lines")
    assert profile.dump("--embed-symbols") == ""
    embedded = profile.log.read_bytes()
    profile.dump("--embed-symbols")
    assert embedded.startswith(original) and profile.log.read_bytes() == embedded
    compile_program("named.c", binary, flag, "-DVARIANT=41")
    assert names(profile) == WITH_DWARF and profile.dump("-f", "lines") == lines
    assert profile.info()["warnings"] == []


def test_names_are_embedded_in_both_sides_of_a_comparison(tmp_path):
    binary, before = build(tmp_path)
    after = Profile(shutil.copy(before.log, tmp_path / "after"))
    assert dump("--embed-symbols", before.log, "--vs", after.log).returncode == 0
    binary.unlink()
    assert names(before) == names(after) == WITH_DWARF


def test_sources_and_debug_folders_may_have_any_bytes_in_their_paths(tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9\n")
    source, binary = folder / os.fsdecode(b"\xe9.c"), tmp_path / "app"
    folder.mkdir()
    source.write_text("int main(void) { return 1234; }\n")
    os.utime(source, (1, 1))
    succeed(["gcc", "-g", "-Wl,--build-id", source, "-o", binary])
    log = logs.Log()
    process = log.process(settings={"debug_dirs": folder})
    module = process.module(binary, build_id(binary), logs.MAIN)
    process.sample([process.frame(module, functions_of(binary)["main"].start)])
    binary.rename(folder / "app")
    profile = Profile(log.save(tmp_path / "log"))
    assert "return 1234" in profile.dump("-f", "lines")
    assert "overwrite the source" in refusal(2, "-f", "lines", "-o", source, profile.log)


def test_better_names_replace_embedded_ones(tmp_path):
    binary, profile = build(tmp_path)
    split_off_debug_file(binary, tmp_path / "debug/app.debug")
    profile.dump("--embed-symbols")
    assert is_unnamed(profile)
    profile.dump("--embed-symbols", "--debug-dir", tmp_path / "debug")
    assert names(profile) == WITH_DWARF


def test_a_failed_embedding_leaves_the_log_as_it_was(tmp_path):
    _, profile = build(tmp_path)
    original = profile.log.read_bytes()

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(original) + 60,) * 2)

    assert "cannot add names" in refusal(1, "--embed-symbols", profile.log, preexec_fn=limit_files)
    assert profile.log.read_bytes() == original


def test_asm_shows_instructions_and_says_when_objdump_is_missing(tmp_path):
    _, profile = build(tmp_path)
    assert re.search(r"% +\w+ +i?mul ", profile.dump("-f", "asm"))
    result = dump("-f", "asm", profile.log, env={"PATH": tmp_path})
    assert result.returncode == 1 and "install binutils" in result.stderr


def embedded_chains(path):
    """Maps each address that --embed-symbols named to its (name, file, line), outermost first."""
    chains = {}
    for _, stream, _, payload in logs.read_chunks(path.read_bytes()):
        records = logs.Fields(payload if stream == 0 else b"")
        while records.remain():
            kind, fields = records.number(), logs.Fields(records.string())
            if kind == logs.NAMED_ADDRESS:
                address, _, count = fields.number(), fields.number(), fields.number()
                chains[address] = [(fields.text(), fields.text(), fields.number(), fields.text(),
                                    fields.number())[:3] for _ in range(count)]
    return chains


def agrees(ours, theirs, address, functions):
    """We add scopes to names that are not mangled, and may choose another alias of a function."""
    if len(ours) != len(theirs):
        return False
    for (name, file, line), other in zip(ours, reversed(theirs)):
        other_name = other["FunctionName"]
        is_alias = address in functions.get(name, ()) and address in functions.get(other_name, ())
        is_same_place = line == other["Line"] and (
            line == 0 or os.path.normpath(file) == os.path.normpath(other["FileName"]))
        if not (is_same_place and (f"::{name}".endswith(f"::{other_name}") or is_alias)):
            return False
    return True


@pytest.mark.parametrize("compiler", ["g++", "clang++", "rustc"])
def test_names_chains_and_lines_agree_with_llvm_symbolizer(tmp_path, compiler):
    binary = tmp_path / "app"
    if compiler == "rustc":
        succeed(["rustc", "-O", "-g", PROGRAMS / "iterators.rs", "-o", binary])
    else:
        compile_program("templates.cc", binary, "-std=c++17", compiler=compiler)
    functions = functions_of(binary)
    addresses = random.Random(1).sample(sorted(set().union(*functions.values())), 3400)
    profile = Profile(log_of_addresses(tmp_path / "log", binary, addresses))
    profile.dump("--embed-symbols")
    ours = embedded_chains(profile.log)
    answers = succeed(["llvm-symbolizer", "--no-demangle", "--output-style=JSON",
                       f"--obj={binary}"],
                      input="".join(f"{address:#x}\n" for address in addresses)).splitlines()
    differences = [(hex(address), ours[address], answer)
                   for address, answer in zip(addresses, answers, strict=True)
                   if not agrees(ours[address], json.loads(answer)["Symbol"], address, functions)]
    print(f"{compiler}: {len(differences)} of {len(addresses)} differ", *differences[:3], sep="\n")
    assert len(differences) <= len(addresses) // 100
    assert max(map(len, ours.values())) >= 5
    assert not [name for stack in profile.stacks()
                for name in stack if re.match("_ZN|_R[A-Z]", name)]
