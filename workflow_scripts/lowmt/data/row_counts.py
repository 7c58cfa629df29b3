"""The rule for trailing blank lines in a set's files. It imports nothing heavy, so the planner can use it."""


def matches_row_count(line_count: int, trailing_blank_count: int, row_count: int) -> bool:
    """Return whether a file of `line_count` lines has `row_count` rows, with all its trailing blank lines or none."""
    return row_count in {line_count, line_count + trailing_blank_count}
