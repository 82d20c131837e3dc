"""`rotting app`: planning in a browser. It holds no rules, and shows what `rotting plan` shows.

`routes` takes the `uploads` into a `workspace`, which reads, fits and plans for the `choices` in a
page's address. `pages` shows the outcome, `memory` finds last week's choices, and `workspaces`
keeps each user's files apart.
"""
