"""A plan and its track record, for the terminal, a page, JSON and a spreadsheet."""
