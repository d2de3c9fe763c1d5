"""Runs the `warpsweep` command that the package carries."""

import os
import signal
import sys

from warpsweep import _program


def main() -> None:
    # Python ignores these, and a program that replaces it would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(_program.path(), ["warpsweep", *sys.argv[1:]], _program.environment())


if __name__ == "__main__":
    main()
