"""`rotting scenarios`."""

from rotting._cli.options import deliver
from rotting._cli.output import JsonOption


def scenarios(as_json: JsonOption = False) -> None:
    """List the built-in scenarios."""
    from rotting._reports.simulation import listings
    from rotting._simulation.built_in import built_in_scenarios

    listed = list(built_in_scenarios().values())
    deliver(
        "Scenarios",
        listings.scenarios_blocks(listed),
        lambda: listings.scenarios_record(listed),
        as_json=as_json,
    )
