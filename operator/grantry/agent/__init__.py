"""The harness around every agent: it prepares the pod, runs commands in the sandbox and records them."""
