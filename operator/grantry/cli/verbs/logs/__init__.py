"""`kubectl grantry logs`."""
