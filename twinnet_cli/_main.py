"""Run one command, and turn each way that it can end into an exit code."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit code: 2 for a user's mistake, 130 for Ctrl-C."""
    if arguments is None:  # the process is ours, and a quarter of a short one would go to seeking garbage
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        return 130


def _run(arguments: Sequence[str] | None) -> int:
    # Imported here so that Ctrl-C is quiet while they load.
    from twinnet import TwinnetError
    from twinnet_cli._app import app
    from twinnet_cli._first_run import announce_compiling
    from twinnet_cli._print_rows import note

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with warnings.catch_warnings(), announce_compiling() if arguments is None else nullcontext():
        warnings.showwarning = lambda message, *_, **__: note(f"note: {message}")
        try:
            app(arguments, prog_name="twinnet")
        except SystemExit as stop:
            return int(stop.code or 0)
        except TwinnetError as error:
            note(f"error: {error}")
            return 2
        except MemoryError:
            note("error: out of memory. Try a smaller sweep, fewer samples or fewer jobs.")
            return 2
    return 0
