"""The `netsim` program."""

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


if __name__ == "__main__":
    program()
