"""`kubectl grantry init`."""
