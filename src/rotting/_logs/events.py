"""What senders call their events."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from rotting._tables import plain

SENT, DELIVERED, FAILED = "sent", "delivered", "failed"
CLICK, ORDER, OPEN, OPT_OUT, OTHER = "click", "order", "open", "opt-out", "other"
# The first of these that a log has is its reward.
RESPONSES = (CLICK, ORDER, OPEN)

# The first that fits a name's letters counts.
_KINDS = [
    (OTHER, r"unsub.*click|inbound|^(sms|whatsapp)received|carrier|softbounce|resub"),
    (OTHER, r"order(edproduct|deliver|ship)|(deliver|shipp)edorder|cancel|refund|fulfil|return"),
    (OPT_OUT, r"unsub|opt(ed)?out|spam|complain"),
    (FAILED, r"bounce|drop|fail|skip|abort|undeliver|reject|suppress|blocked"),
    (CLICK, r"click|^tap|tapped|push.*open|open.*push"),  # A push is opened by a tap.
    (ORDER, r"order|purchase|conver[ts]|checkoutcomplete"),
    (OTHER, r"^app(lication)?open|openedapp"),
    (OPEN, r"open|(whatsapp|message|^)(read|seen)$"),
    (DELIVERED, r"deliver|receiv"),
    (
        SENT,
        r"sends?$|(?<!con)sent|^send|processed|impression|shown?$|served|expos|display|^view(ed)?$",
    ),
]


def kinds_of(names: Iterable[str]) -> dict[str, str]:
    letters = {name: plain(name) for name in names}
    kinds = {
        name: next((kind for kind, form in _KINDS if re.search(form, text)), OTHER)
        for name, text in letters.items()
    }
    # Klaviyo names an SMS from the person's side, so the one that they sent is a reply.
    is_their_side = "receivedsms" in letters.values()
    return kinds | {name: OTHER for name in kinds if is_their_side and letters[name] == "sentsms"}


def event_of_file(source: str) -> str | None:
    """Some senders export each kind of event to a file of its own, named for it."""
    name = re.sub(
        r"(?i)(\.(csv|tsv|txt|gz|jsonl?|ndjson|parquet|xlsx))+$", "", PurePath(source).name
    )
    return None if kinds_of([name])[name] == OTHER else name
