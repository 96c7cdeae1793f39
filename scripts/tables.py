"""Prints the benchmarks' tables."""


def print_table(table: list[list[str]]) -> None:
    """Leaves out the columns that are empty under their heading."""
    columns = [column for column in zip(*table) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    print()
    for row in zip(*columns):
        print("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip())


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"
