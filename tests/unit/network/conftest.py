import os

# ResearchGym's lists are not ours to ship. RESEARCHGYM names a checkout of Anikethh/ResearchGym.
collect_ignore = [] if os.environ.get("RESEARCHGYM") else ["test_researchgym.py"]
