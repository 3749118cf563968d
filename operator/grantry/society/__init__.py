"""Pure rules of the institutions: ranking, publication and reputation."""
