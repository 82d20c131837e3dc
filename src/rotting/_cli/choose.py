"""`rotting choose`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from rotting._cli.export_options import EncodingOption
from rotting._cli.options import WorkersOption, cluster
from rotting._cli.output import check_writable, progress_bar
from rotting._cli.stored import NameOption, StoreOption, stored_bandit


def choose(
    audience: Annotated[
        Path,
        typer.Argument(
            metavar="AUDIENCE", help="A file or a folder of parts, with a column person."
        ),
    ],
    key: Annotated[
        str,
        typer.Option(
            metavar="K", help="Names this send, as its date would. The same key finishes it."
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A .csv or .parquet file for the answers.")
    ],
    store: StoreOption = "bandits.db",
    name: NameOption = "default",
    most: Annotated[
        int | None,
        typer.Option(metavar="N", help="Send only so many, to those for whom they are worth most."),
    ] = None,
    person_column: Annotated[
        str | None, typer.Option(metavar="HEADER", help="The column of ids.")
    ] = None,
    context_column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HEADER", help="Repeat it for each. By default, all that identify nobody."
        ),
    ] = None,
    channel: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="email, sms or push, if the table has consent for each."),
    ] = None,
    encoding: EncodingOption = None,
    workers: WorkersOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Decide on this Dask cluster.")
    ] = None,
) -> None:
    """Choose a message for each person in a table."""
    import polars as pl

    check_writable(out, inputs=[audience, Path(store)])
    with (
        stored_bandit(store, name) as bandit,
        cluster(scheduler) as executor,
        progress_bar("Choosing") as progress,
    ):
        bandit.choose_table(
            audience,
            key=key,
            most=most,
            out=out,
            executor=executor,
            workers=workers,
            person_column=person_column,
            context_columns=context_column,
            channel=channel,
            encoding=encoding,
            progress=progress,
        )
    scan = pl.scan_parquet if out.suffix.lower() == ".parquet" else pl.scan_csv
    counts = (
        scan(out.expanduser(), glob=False).group_by("reason").len().sort("len", descending=True)
    )
    reasons = [f"{count:,} {reason}" for reason, count in counts.collect(engine="streaming").rows()]
    print(f"Wrote {out}: {', '.join(reasons) or 'no people'}.", file=sys.stderr)
