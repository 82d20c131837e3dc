"""What a history says about each ad: its click rate and wear, and the results for its money."""
