"""The `rotting` command. Each subcommand is the function of its own name in its own module."""

import importlib
import sys
import warnings
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

from rotting._cli.output import saying_when_compiling, spell_what_cannot_be_encoded
from rotting._errors import RottingError

COMMANDS = (
    "app",
    "plan",
    "backtest",
    "fatigue",
    "compare",
    "tune",
    "reproduce",
    "bounds",
    "policies",
    "scenarios",
    "choose",
    "reward",
    "serve",
    "backup",
)

_commands = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _name in COMMANDS:
    _commands.command(_name)(getattr(importlib.import_module(f"{__name__}.{_name}"), _name))


@_commands.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Decide what to show next when options wear out with use."""
    if show_version:
        print(f"rotting {version('rotting')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def _refuse(message: str) -> NoReturn:
    print("Error:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(2)


def main(arguments: list[str] | None = None) -> NoReturn:
    spell_what_cannot_be_encoded()
    with warnings.catch_warnings(), saying_when_compiling():
        warnings.showwarning = lambda message, *_: print("Warning:", message, file=sys.stderr)
        try:
            sys.exit(_commands(arguments, prog_name="rotting", standalone_mode=False) or 0)
        except RottingError as error:
            _refuse(str(error))
        except typer.TyperException as error:
            _refuse(f"{error.format_message().rstrip('.')}. See --help.".replace("?.", "?"))
