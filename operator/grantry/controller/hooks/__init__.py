"""What the chart runs as Jobs: before it is installed, as its test, and after it is uninstalled."""
