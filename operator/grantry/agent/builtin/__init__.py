"""The built-in agent: its loop, its tools, its context and its group."""
