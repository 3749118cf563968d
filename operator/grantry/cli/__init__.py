"""`kubectl grantry`."""
