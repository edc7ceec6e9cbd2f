"""The `remit` command."""

import atexit
import gc
import importlib
import io
import os
import sys

import typer

from remit.errors import RemitError, Unavailable

_COMMANDS = (
    *("demo", "init", "dev"),
    *("migrate", "worker", "serve", "mcp"),
    *("send", "chat", "run", "show"),
    *("ops", "token", "erase"),
    *("check", "replay", "drill", "costs", "eval"),
)
"""Each is a module of this package, whose `command` is a function or a Typer group."""


def _app(wanted: str | None) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="A durable runtime for teams of AI agents that touch money.")(lambda: None)
    # Only the command being run is imported, so that none waits for another's libraries.
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        command = importlib.import_module(f"remit.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _guard_output() -> None:
    if not isinstance(sys.stdout, io.TextIOWrapper):
        return
    if sys.stdout is sys.__stdout__ and not sys.stdout.isatty():
        # Temporal's native core writes its warnings to descriptor 1, where they would break piped JSON.
        sys.stdout = os.fdopen(os.dup(1), "w", buffering=1, encoding=sys.stdout.encoding)
        os.dup2(2, 1)
    sys.stdout.reconfigure(errors="backslashreplace")


def main() -> None:
    # At the default thresholds, collecting garbage is a quarter of the time that a command takes to start and to exit.
    gc.set_threshold(50_000, 20, 100)
    atexit.register(gc.freeze)
    from remit.cli.terminal import complain

    _guard_output()
    try:
        _app(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="remit")
    except RemitError as error:
        from remit.cli.dev_file import left_behind

        complain((isinstance(error, Unavailable) and left_behind()) or str(error))
        sys.exit(1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
