"""`rotting scenarios`."""

from rotting._cli.options import deliver
from rotting._cli.output import JsonOption


def scenarios(as_json: JsonOption = False) -> None:
    """List the built-in scenarios."""
    from rotting._reports.simulation import listings, lists
    from rotting._simulation.built_in import built_in_scenarios
    from rotting._simulation.lists.mailing_list import MAILING_LISTS

    listed = list(built_in_scenarios().values())
    deliver(
        "Scenarios",
        [*listings.scenarios_blocks(listed), *lists.listing(MAILING_LISTS.values())],
        lambda: listings.scenarios_record(listed) | {"mailing_lists": list(MAILING_LISTS)},
        as_json=as_json,
    )
