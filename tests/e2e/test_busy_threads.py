"""A busy thread's samples are sent and walked only as far as they differ from the one before."""

from harness import compile_program, record, time_in


def test_a_change_in_the_middle_of_a_stack_is_never_missed(tmp_path, log):
    stacks = record([compile_program("zigzag.c", tmp_path / "zigzag")], log, hz=10000).stacks()
    for side in "left", "right":
        leaf = f"under_{side}"
        assert time_in(stacks, leaf) > 100_000
        paths = {stack[stack.index("main"):stack.index(leaf)] for stack in stacks if leaf in stack}
        assert paths == {("main", *["upper"] * 61, "alternate", side, *["lower"] * 61)}
