"""What a mailing list is like, and the built-in ones."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class MailingList:
    """D is a person's dose of all arms. A spread is the deviation of a factor's log.

    A message gets a response with the chance `rate` / (1 + `tiring`·D), and an opt-out with the
    chance `opt_outs` · (1 + `annoyance`·D^`power`). People also go of their own accord after `stay`
    days on average, and newcomers arrive at the rate that would make up for those.
    """

    name: str = "custom"
    description: str = ""
    people: int = 4000
    days: int = 400
    arms: int = 6
    rate: float
    tiring: float = 0.0
    opt_outs: float = 0.0
    annoyance: float = 0.0
    power: float = 1.0
    half_life: float = 3.0
    stay: float = 200.0
    keenness_spread: float = 0.9
    loyalty: float = 0.0  # Opt-outs go with keenness to the power of minus this.
    occasion_spread: float = 0.0  # The context tells each occasion's factor, as "quality".
    arm_spread: float = 0.0
    clickbait: tuple[float, float] = (1.0, 1.0)  # The first arm's factors: response and opt-outs.
    novelty: float = (
        0.0  # Response is this share higher on the first day, and half of it in a week.
    )
    swing: float = 0.0  # The spread of each day's market.
    delay: int = 0  # The most days after which a response comes.
    send_cost: float = 0.0


_TOUCHY = MailingList(
    name="touchy",
    description="People opt out when they get too much, the keen less often",
    rate=0.07,
    tiring=0.1,
    opt_outs=0.002,
    annoyance=0.5,
    power=1.5,
    loyalty=0.5,
)
_LISTS = (
    MailingList(
        name="patient",
        description="People hardly tire or leave, so sending daily is best",
        people=3000,
        rate=0.08,
        tiring=0.05,
        opt_outs=0.0005,
        half_life=5,
    ),
    _TOUCHY,
    MailingList(
        name="alerts",
        description="Some occasions are better than others, and the context tells which",
        rate=0.08,
        tiring=0.3,
        opt_outs=0.001,
        annoyance=1,
        power=2,
        half_life=2,
        occasion_spread=0.5,
    ),
    MailingList(
        name="sms",
        description="A message costs 0.02 of a reward",
        people=5000,
        rate=0.05,
        tiring=0.15,
        opt_outs=0.002,
        annoyance=0.2,
        half_life=4,
        send_cost=0.02,
    ),
    replace(
        _TOUCHY,
        name="clickbait",
        description="As touchy, and one arm has twice the response and eight times the opt-outs",
        clickbait=(2, 8),
    ),
)
MAILING_LISTS = {each.name: each for each in _LISTS}
