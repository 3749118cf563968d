"""Answers `kubectl grantry` with what is in PostgreSQL, one namespace at a time."""
