"""Pure rules that decide what an object does next, from what is observed."""
