"""`kubectl grantry status`."""
