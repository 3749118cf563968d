"""`kubectl grantry task`."""
