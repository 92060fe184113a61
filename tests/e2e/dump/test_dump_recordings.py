"""prof-dump on logs that the library really wrote."""

import re
import shutil

import pytest

from dumping import dump, rows_under
from harness import PROGRAMS, compile_program, preload, record, record_workload


def test_the_hot_function_line_and_instructions_are_found(tmp_path):
    source = shutil.copy(PROGRAMS / "named.c", tmp_path)
    profile = record([compile_program(source, tmp_path / "app"), "3000000"], tmp_path / "log")
    assert rows_under("by self time", profile.dump())[0][-3:] == ["stir", "(inlined)", "app"]
    assert "stir < churn < main" in profile.dump()
    assert "// the hot line" in profile.dump("-f", "lines")
    listing = dump("-f", "asm", profile.log, env=preload(tmp_path / "objdump.prof")).stdout
    assert re.search(r"churn +app\n.*mul .*named.c:", listing, re.DOTALL)
    assert not (tmp_path / "objdump.prof").exists()

    with open(source, "a") as file:
        file.write("\n")
    lines = profile.dump("-f", "lines")
    assert "// the hot line" not in lines and "modified after the run" in lines


def test_a_diff_works_across_a_rebuild_when_the_base_has_its_names(tmp_path):
    command = [compile_program("named.c", tmp_path / "app"), "1000000"]
    base = record(command, tmp_path / "base")
    base.dump("--embed-symbols")
    compile_program("named.c", tmp_path / "app", "-DVARIANT=240")
    now = record(command, tmp_path / "now")
    top = rows_under("change in self time", now.dump("--diff", base.log))[0]
    assert top[0].startswith("+") and top[2] != "0" and top[-2] == "stir"


def test_a_diff_blames_a_small_cache_on_reading_and_writing(tmp_path):
    for name in ("base", "now"):
        (tmp_path / name).mkdir()
    # SQLite's default cache is too small for this database as well, so the base needs more.
    base, now = (
        record_workload("wl_sqlite", tmp_path / name, env={"SQL_EXTRA": f"pragma cache_size={n};"})
        for name, n in (("base", 100000), ("now", 10)))
    # A busy machine moves shares less than times, and what grew most is the cause.
    rows = rows_under("change in self time", now.dump("--diff", base.log, "--normalize"))
    top = next(row for row in rows if "+" in row[0] + row[1][0] and row[-1] != "sampled]")
    assert re.fullmatch(r"p?(read|write)(64)?", top[-2])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_labels_markers_and_stalls_stand_right_in_inlined_code(tmp_path, compiler):
    program = compile_program("inlined_api.c", tmp_path / "app", compiler=compiler)
    profile = record([program], tmp_path / "log")
    profile.dump("--embed-symbols")
    program.unlink()
    for options, expected in ([], "main;handle;request;parse"), (["--no-inline"], "main;request"):
        assert f";{expected} " in profile.dump("-f", "folded", *options)
    assert re.search(r"layout: 3 boxes\n +stack: reflow < main < .*\n +cause: .*\n"
                     r" +invalidate < main < .* < _start\n", profile.dump("-f", "markers"))
    assert re.search(r"Stalls: 1, .*% in parse < save < main\n\n", profile.dump(), re.DOTALL)
    info = profile.info()
    assert (info["recordings"], info["threads"], info["complete"]) == (2, 1, True)
    assert info["span_ns"] - info["duration_ns"] >= 20e6 and info["longest_stall_ns"] >= 199e6
