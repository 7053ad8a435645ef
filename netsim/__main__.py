"""The `netsim` program."""

import gc
import signal


def program() -> None:
    # While Python starts there is nothing to save, so Ctrl-C may end it without a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from netsim.cli.main import main

    try:
        main()
    finally:  # It is ending anyway, and has its workers to dismiss.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        gc.freeze()  # Collecting all that torch and numba have made would only delay the exit.


if __name__ == "__main__":
    program()
