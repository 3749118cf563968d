"""Pure builders of the Kubernetes objects that grants and runs are made of."""
