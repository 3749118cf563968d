"""What runs in the grader's Job."""
