"""`rotting policies`."""

from typing import Annotated

import typer

from rotting._cli.options import deliver
from rotting._cli.output import JsonOption


def policies(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Describe this policy in full.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the policies and their parameters."""
    from rotting._reports.simulation import listings
    from rotting.policies._catalogue import as_policy, catalogue

    if name is None:
        records = [listings.policy_record(kind) for kind in catalogue().values()]
        blocks = listings.policies_blocks(records)
        deliver("Policies", blocks, lambda: {"policies": records}, as_json=as_json)
    else:
        record = listings.policy_record(type(as_policy(name)))
        deliver(record["name"], listings.policy_blocks(record), lambda: record, as_json=as_json)
