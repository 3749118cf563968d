"""`kubectl grantry export`."""
