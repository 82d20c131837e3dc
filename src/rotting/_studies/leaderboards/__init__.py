"""All general policies, played on a suite of scenarios."""
