"""The SQL shell, as the command `ragged` and as `python -m datafusion_ragged`."""

import signal
import sys

from . import _native


def main() -> int:
    """Run the shell on the command line's arguments, and return its exit status."""
    # Python's own handler would raise KeyboardInterrupt at the end, for a Ctrl-C that only stopped a query.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_shell(["ragged", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
