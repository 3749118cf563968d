"""The local cluster: kind where a Docker engine answers, otherwise a native node."""
