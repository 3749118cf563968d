"""What `make test-local-model` does."""

import sys

from hack.local_model.install import install
from hack.shell import plain_errors
from hack.tiers import run_tiers

with plain_errors():
    install()
    sys.exit(not run_tiers(["local_model"]))
