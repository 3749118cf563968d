"""`kubectl grantry`. `verbs/` holds the verbs, and the modules beside it are what they share."""
