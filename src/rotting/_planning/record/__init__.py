"""The track record: how past forecasts and past plans would have turned out."""
