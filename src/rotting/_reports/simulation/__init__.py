"""What `compare`, `tune`, `policies` and `scenarios` show."""
