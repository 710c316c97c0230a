"""Prints text, columns and progress bars, with markup off and control characters escaped."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) != "\n"}
_PIPED_WIDTH = 200


def plain(text: object) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return str(text).translate(_CONTROLS).encode(encoding, "backslashreplace").decode(encoding)


def say(*lines: object) -> None:
    print(*map(plain, lines), sep="\n", flush=True)


def complain(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def show_columns(header: Sequence[str], rows: Sequence[Sequence[object]], labels: int = 1) -> None:
    """Print the rows. The first `labels` columns are left-aligned text; the rest are numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(
            plain(name), justify="left" if index < labels else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(plain, row))
    width = None if sys.stdout.isatty() else _PIPED_WIDTH
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)
    say("")


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Yield `update(share_done, note)`. Without a terminal, it prints a line at every 10 %."""
    console = Console(stderr=True)
    columns = (BarColumn(24), TaskProgressColumn(), TimeRemainingColumn())
    note_column = TextColumn("{task.description}", markup=False)
    disabled = not console.is_terminal
    with Progress(*columns, note_column, console=console, transient=True, disable=disabled) as bar:
        task, tenths = bar.add_task(title, total=1), -1

        def update(share: float, note: str) -> None:
            nonlocal tenths
            bar.update(task, completed=share, description=plain(note))
            if disabled and int(share * 10) > tenths:
                tenths = int(share * 10)
                complain(f"{share:4.0%} {note}")

        yield update


@contextlib.contextmanager
def counting(things: str, title: str = "starting") -> Iterator[Callable[[int, int], None]]:
    """Show a progress bar that counts `things`, and yield its `update(done, total)`."""
    with progress_bar(title) as update:
        yield lambda done, total: update(done / total, f"{done:,} of {total:,} {things}")


def span(interval: Sequence[float], form: str = ".3f") -> str:
    return f"{interval[0]:{form}} to {interval[1]:{form}}"
