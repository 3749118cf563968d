"""How `kubectl grantry task` reads, imports, checks and drafts the folder of a task."""
