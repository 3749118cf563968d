"""PostgreSQL, Grantry's servers and a web server as processes on loopback, for tests and benchmarks."""
