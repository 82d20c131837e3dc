"""Each call checks its request, and then has the `LockedBandit` record its events."""
