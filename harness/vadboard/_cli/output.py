"""Results go to standard output; notes and errors to standard error."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vadboard._report.leaderboard import Leaderboard


def say(message: str) -> None:
    # Messages quote users' files, which must not be able to send escape codes to the terminal.
    print("".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message), file=sys.stderr)


def show(board: "Leaderboard", format: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    if text := board.render(format):
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    for text in board.notes:
        say(f"note: {text}")
