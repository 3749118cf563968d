"""`make bench`: speed, as ratios between programs that are measured in the same run."""
