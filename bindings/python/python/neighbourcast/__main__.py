"""The `neighbourcast` command, which is also `python -m neighbourcast`."""

import signal
import sys
from typing import NoReturn

from ._native import run_command


def main() -> NoReturn:
    # Python's handler only sets a flag, which nothing would read until the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(run_command(["neighbourcast", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
