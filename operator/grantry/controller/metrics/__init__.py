"""What the controller tells Prometheus about cities. Each scrape reads it from the ledger and the cache."""
