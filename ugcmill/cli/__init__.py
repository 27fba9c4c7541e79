"""The command line. Commands import their feature when called, so that `--help` is quick."""

import atexit
import gc
import io
import logging
import os
import sys

from ugcmill.core.errors import UgcmillError, UsageError

_log = logging.getLogger(__name__)


def main() -> None:
    """Run the command line, and turn a user's mistake into one line and an exit status."""
    gc.set_threshold(50_000)  # at the default of 700, collecting takes a fifth of each start
    atexit.register(gc.freeze)  # and a tenth of a short command at its end
    # Or each of NumPy's threads would spin for a tenth of a second whenever it has no work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    from ugcmill.cli.console import say
    from ugcmill.cli.menu import build_menu

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # whatever the locale
    try:
        build_menu(next(iter(sys.argv[1:]), None))(prog_name="ugcmill")
    except UgcmillError as error:
        _log.debug("The error arose here:", exc_info=True)
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        _log.debug("The error arose here:", exc_info=True)
        say(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
        sys.exit(1)
