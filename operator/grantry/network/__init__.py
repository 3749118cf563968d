"""Pure rules: which URLs and addresses a run may reach."""
