"""The node's addresses and files. The files in config/ refer to the addresses by these names."""

from hack.layout import STATE

NODE_NAME = "local"
NODE_IP = "10.200.0.1"
UPLINK_IP = "10.200.0.2"
POD_CIDR = "10.244.0.0/20"
SERVICE_CIDR = "10.96.0.0/16"
API_PORT = 6443

# The node sees VAR as /var. That keeps its files off the system, and its socket paths short.
VAR = STATE / "var"
LOGS = VAR / "log"
CONFIG = VAR / "lib/node"
ADMIN_KUBECONFIG = CONFIG / "super-admin.conf"
UPLINK_HOSTS = CONFIG / "uplink-hosts"
POLICY_OFF = CONFIG / "policy-off"
READY = CONFIG / "ready"
