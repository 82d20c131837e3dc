"""The built-in policies as typed objects. Anywhere one is accepted, so is its string form.

>>> import rotting
>>> str(rotting.policies.Wswa(alpha=0.5))
'wswa:alpha=0.5'
"""

from rotting.policies._cto import Cto
from rotting.policies._d_cto import DCto
from rotting.policies._d_cto_sim import DCtoSim
from rotting.policies._discounted_thompson import DiscountedThompson
from rotting.policies._ducb import Ducb
from rotting.policies._eff_fewa import EffFewa
from rotting.policies._eff_raw_ucb import EffRawUcb
from rotting.policies._exp3_s import Exp3S
from rotting.policies._fatigue.policy import Fatigue
from rotting.policies._fewa import Fewa
from rotting.policies._glr_klucb import GlrKlUcb
from rotting.policies._greedy import Greedy
from rotting.policies._oracle import Oracle
from rotting.policies._policy import Policy
from rotting.policies._raw_ucb import RawUcb
from rotting.policies._raw_ucb_plus import RawUcbPlus
from rotting.policies._recency import Recency
from rotting.policies._rotation import Rotation
from rotting.policies._round_robin import RoundRobin
from rotting.policies._sw_ucb import SwUcb
from rotting.policies._swa import Swa
from rotting.policies._thompson import Thompson
from rotting.policies._ucb1 import Ucb1
from rotting.policies._wear_ucb import WearUcb
from rotting.policies._wswa import Wswa

__all__ = [
    "Cto",
    "DCto",
    "DCtoSim",
    "DiscountedThompson",
    "Ducb",
    "EffFewa",
    "EffRawUcb",
    "Exp3S",
    "Fatigue",
    "Fewa",
    "GlrKlUcb",
    "Greedy",
    "Oracle",
    "Policy",
    "RawUcb",
    "RawUcbPlus",
    "Recency",
    "Rotation",
    "RoundRobin",
    "SwUcb",
    "Swa",
    "Thompson",
    "Ucb1",
    "WearUcb",
    "Wswa",
]
