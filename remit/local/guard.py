"""A script that runs one program and ends it when the process that asked for it is gone, even by SIGKILL.

It runs in a session of its own, out of reach of the terminal's Ctrl-C, and imports only the standard library.
Each byte on standard input is the number of a signal to pass on.
"""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
import time

PATIENCE = 15.0


def main() -> int:
    orders = json.loads(sys.argv[1])
    asked: list[int] = []
    signal.signal(signal.SIGTERM, lambda *_: asked.append(orders["kill_signal"]))
    # A shell's background jobs inherit these as ignored; a handler makes them default again in the program.
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, lambda *_: None)
    try:
        program = subprocess.Popen(sys.argv[2:], stdin=subprocess.DEVNULL, pass_fds=orders["fds"], **orders["account"])
    except OSError as error:
        print(error, file=sys.stderr)
        return 1

    orphaned = False
    while program.poll() is None and not asked:
        if select.select([0], [], [], 0.1)[0]:
            asked.extend(os.read(0, 1))
            orphaned = not asked
        # A forked copy of the parent can keep the pipe open after the parent's death.
        if orphaned := orphaned or os.getppid() != orders["parent"]:
            asked.append(orders["kill_signal"])

    if asked:
        program.send_signal(asked[0])
    deadline = time.monotonic() + PATIENCE
    while program.poll() is None:
        if time.monotonic() > deadline:
            program.kill()
        time.sleep(0.01)
    if orders["temporary"] and (orphaned or os.getppid() != orders["parent"]):
        shutil.rmtree(orders["temporary"], ignore_errors=True)
    return int(program.returncode != 0)


if __name__ == "__main__":
    sys.exit(main())
