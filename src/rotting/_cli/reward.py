"""`rotting reward`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from rotting._cli.export_options import DateOrderOption, EncodingOption, RewardEventOption
from rotting._cli.output import JsonOption, progress_bar, show_json
from rotting._cli.stored import NameOption, StoreOption, stored_bandit

_MOST_SHOWN = 20


def reward(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Rows of id and reward, or a sender's log of events."
        ),
    ],
    store: StoreOption = "bandits.db",
    name: NameOption = "default",
    reward_event: RewardEventOption = None,
    date_order: DateOrderOption = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a bandit the outcomes of its decisions. It is safe to repeat.

    If any row is refused, the rest are applied, and the exit code is 1.
    """
    from rotting._reports.page import printable

    with stored_bandit(store, name) as bandit, progress_bar("Rewarding") as progress:
        result = bandit.reward_table(
            files,
            reward_event=reward_event,
            date_order=date_order,
            encoding=encoding,
            progress=progress,
        )
    if as_json:
        show_json(asdict(result))
    else:
        print(f"{result}.")
        for refusal in result.refused[:_MOST_SHOWN]:
            print(printable(str(refusal)))
        if result.refused[_MOST_SHOWN:]:
            print("--json lists all that were refused.")
    raise typer.Exit(1 if result.refused else 0)
