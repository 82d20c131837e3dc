"""`rotting app`: `rotting plan` and `rotting fatigue` in a browser. It holds no rules of its own.

`routes` takes the `uploads` into a `workspace`, which reads, fits and plans for the `choices` in a
page's address. `pages` and `log_pages` show the outcome, `memory` finds last week's choices, and
`workspaces` keeps each user's files apart.
"""
