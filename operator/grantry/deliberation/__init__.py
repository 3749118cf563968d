"""Investigators and judges: what they are told, and what they must answer."""
