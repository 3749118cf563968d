"""Pure rules that turn a grader's output into a result."""
