"""`make demo`: one call, from `kubectl apply` to audited results."""
