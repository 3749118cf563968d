"""`kubectl grantry rescore`."""
