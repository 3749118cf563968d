"""Grantry governs research agents on Kubernetes with one pool of credit."""
