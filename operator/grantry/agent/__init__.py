"""What runs in the agent's Job."""
