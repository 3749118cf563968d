"""`kubectl grantry doctor`."""
