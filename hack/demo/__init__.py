"""`make demo` and `make demo-campaign`: calls, from `kubectl apply` to audited results."""
