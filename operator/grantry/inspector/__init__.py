"""What runs in the inspector's Job."""
