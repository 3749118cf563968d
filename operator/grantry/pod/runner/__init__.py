"""Runs commands inside a task's image, on that image's Python: 3.8 or later, standard library only."""
