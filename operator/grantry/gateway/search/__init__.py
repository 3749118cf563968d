"""Literature and web search for runs, with the admin's keys and the run's rules."""
