"""What a bandit is made with: its origin, which has its policy, and its settings."""

import secrets
from dataclasses import asdict, dataclass
from typing import Any, Self

from rotting._errors import InputError, check_number, quoted
from rotting._live.limits import KEY_LIFE, LARGEST_REWARD, LONGEST_WAIT
from rotting._live.persons.caps import Cap, check_caps
from rotting._live.state.windows import Terms
from rotting.policies._catalogue import (
    DEFAULT_POLICY,
    as_policy,
    policy_from_record,
    policy_to_record,
)
from rotting.policies._policy import Policy

# The attribution windows of policies that learn early, and of those that wait for final rewards.
_LONG_WAIT, _SHORT_WAIT = 7 * 86_400.0, 600.0

_RANGES: dict[str, dict[str, float]] = {
    "wait": {"above": 0, "at_most": LONGEST_WAIT},
    "default_reward": {"at_least": -LARGEST_REWARD, "at_most": LARGEST_REWARD},
    "min_share": {"at_least": 0, "at_most": 1},
    "max_reward": {"above": 0, "at_most": LARGEST_REWARD},
    "holdout": {"at_least": 0, "at_most": 1},
    "keep_days": {"at_least": 0},
    "send_cost": {"at_least": 0, "at_most": LARGEST_REWARD},
}


@dataclass(frozen=True)
class Settings:
    wait: float | None = None  # Left out, it goes by the policy.
    default_reward: float = 0.0
    min_share: float = 0.0
    max_reward: float = LARGEST_REWARD
    holdout: float = 0.0
    caps: tuple[Cap, ...] = ()
    sum_rewards: bool = False
    keep_days: float = 0.0  # 0 keeps the log for good.
    may_skip: bool = False
    send_cost: float = 0.0

    def __post_init__(self) -> None:
        for name, limits in _RANGES.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check_number(name, value, **limits))
        object.__setattr__(self, "caps", check_caps(self.caps))
        for name in ("sum_rewards", "may_skip"):
            if not isinstance(value := getattr(self, name), bool):
                raise InputError(f"{name} must be True or False, not {quoted(value)}.")
        if abs(self.default_reward) > self.max_reward:
            raise InputError(
                f"default_reward is {self.default_reward:g}, beyond the max_reward of "
                f"{self.max_reward:g}. Change one of them."
            )

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        read: dict[str, Any] = {"caps": [Cap(**cap) for cap in record.get("caps", ())]}
        return cls(**record | read)

    def to_record(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def cap_reach(self) -> float:
        """The most seconds for which a cap counts a showing."""
        return max((cap._reach for cap in self.caps), default=0.0)

    @property
    def net_cost(self) -> float:
        """Of a message that gets no reward."""
        return self.send_cost - self.default_reward

    def terms(self, policy: Policy) -> Terms:
        """Those of a decision that is made now."""
        wait = self.wait or (_LONG_WAIT if policy._learns_early else _SHORT_WAIT)
        key_life = max(KEY_LIFE, self.wait or 0)
        return Terms(wait, key_life, self.default_reward, self.holdout, policy._learns_early)


@dataclass(frozen=True)
class Origin:
    policy: Policy
    written: str  # The policy's string form, by the defaults of the release that made the bandit.
    seed: int
    token: str  # Begins each decision's id, so that another bandit's id is never taken for ours.
    secret: str  # The key of the hashes that stand for persons and idempotency keys.
    is_default: bool = False  # No policy was named, so it changes at the first visit.
    # An e-mail address is one person in any letter case. Older stores have hashes of each spelling.
    lowers_addresses: bool = False

    @classmethod
    def new(cls, named: Policy | None, seed: int | None) -> Self:
        policy = named or as_policy(DEFAULT_POLICY)
        seed = secrets.randbits(63) if seed is None else seed
        token, secret = secrets.token_hex(6), secrets.token_hex(16)
        return cls(policy, str(policy), seed, token, secret, named is None, lowers_addresses=True)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        read: dict[str, Any] = {"policy": policy_from_record(record["policy"])}
        return cls(**record | read)

    def to_record(self) -> dict[str, Any]:
        return vars(self) | {"policy": policy_to_record(self.policy)}

    def runs(self, policy: Policy) -> bool:
        """Whether this is our policy. The words that made it still open it if a default changes."""
        same_curves = getattr(policy, "curves", None) == getattr(self.policy, "curves", None)
        return policy == self.policy or (str(policy) == self.written and same_curves)
