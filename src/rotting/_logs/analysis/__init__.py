"""What a log shows of personal wear: `showings` are fitted by `regression`, and read in `findings`.

`replay` estimates what other rules would have earned from the same visits.
"""
