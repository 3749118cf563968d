"""Where the development tools keep things. Everything is inside the checkout."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ROOT / "requirements"
VENV = ROOT / ".venv"
TOOLS = ROOT / ".tools"  # programs and built images; survives `make down`
STATE = ROOT / ".cluster"  # the running cluster; removed by `make down`
KUBECONFIG = STATE / "kubeconfig"
