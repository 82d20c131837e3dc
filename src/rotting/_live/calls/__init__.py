"""Each call checks its request, and then has the `Agent` record its events."""
