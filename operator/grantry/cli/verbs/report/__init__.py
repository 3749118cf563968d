"""`kubectl grantry report`."""
