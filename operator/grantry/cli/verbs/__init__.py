"""A module for each verb, or a package that begins at `command.py`. Verbs do not import each other."""
