"""Where things are inside a run's pods, and the variables by which the manifests tell our programs."""

TOOLS = "/grantry"  # filled by the gate; read-only in the task's containers
RUNNER = f"{TOOLS}/lib"  # a folder that python3 runs: see pod/runner
CA_BUNDLE = f"{TOOLS}/ca.pem"
TASK_FILE = f"{TOOLS}/task.md"
WORKSPACE = "/workspace"
HOME = "/home/agent"
DATASETS = "/datasets"
VOLUME = "/volume"  # the run's whole volume: only our containers mount it
EARLIER_VOLUME = "/earlier"
STATE = "/state"

# Folders of the run's volume. PREPARED appears whole, by one rename, or not at all.
PREPARED = "run"
VOLUME_WORKSPACE = f"{PREPARED}/workspace"
VOLUME_HOME = f"{PREPARED}/home"
VOLUME_STATE = f"{PREPARED}/state"  # the recorder's; never in the sandbox
VOLUME_INCOMING = "incoming"

# A container that copies a folder out of an image fills this folder of its mount, if the folder exists.
COPIED = "files"

TOKEN_VARIABLE = "GRANTRY_TOKEN"
POD_SECONDS_VARIABLE = "GRANTRY_POD_SECONDS"
WORK_SECONDS_VARIABLE = "GRANTRY_WORK_SECONDS"
