"""The pages of docs/ that `make generate` writes."""
