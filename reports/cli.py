"""The `derive` command. Each module of `reports.commands` is one subcommand."""

import atexit
import gc
import os
import pkgutil
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any, NoReturn, cast

import click

from derive.errors import InputError
from reports import commands

UNUSABLE_INPUT, INTERNAL_ERROR = 2, 4
INTERRUPTED, BROKEN_PIPE = 130, 141  # what a shell reports for SIGINT and SIGPIPE


class Commands(Mapping[str, click.Command]):
    """The subcommands by name, each loaded when it is asked for."""

    def __iter__(self) -> Iterator[str]:
        return (module.name for module in pkgutil.iter_modules(commands.__path__))

    def __len__(self) -> int:
        return len(set(iter(self)))

    def __getitem__(self, name: str) -> click.Command:
        if name not in iter(self):
            raise KeyError(name)
        return cast(click.Command, import_module(f"{commands.__name__}.{name}").command)


class Program(click.Group):
    """Turns each way of stopping into one message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except (click.ClickException, click.exceptions.Exit):
            raise
        except InputError as error:
            _stop(str(error), UNUSABLE_INPUT)
        except (KeyboardInterrupt, click.Abort):
            _stop("Interrupted.", INTERRUPTED)
        except BrokenPipeError:
            # Python flushes once more as it exits, and would complain of the pipe.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(BROKEN_PIPE)
        except Exception as error:
            if os.environ.get("DERIVE_TRACEBACK"):
                raise
            _stop(
                f"Internal error: {type(error).__name__}: {error}\n"
                "This is a fault of derive's. Set DERIVE_TRACEBACK=1 to see where it arose.",
                INTERNAL_ERROR,
            )


def _stop(message: str, status: int) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(status)


@click.group(
    "derive", cls=Program, commands=Commands(), context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="derive-ml", prog_name="derive")
def main() -> None:
    """Derive, prove and check the mathematics of machine learning.

    \b
    Exit status:
      0  all is well
      1  a step is refuted, or code differs from the formulas
      2  the input cannot be used
      3  nothing is refuted, but something is undecided or unread
      4  an internal error
    """
    gc.set_threshold(1_000_000)  # most of what is made lives on, so frequent collections only cost
    atexit.register(gc.freeze)  # and the last collection would take a fifth of a short run
