"""A small HTTP/1.1 client. A general one doubles the cost of a call, and adds a third to a pod's start."""
