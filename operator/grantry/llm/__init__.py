"""Asks a model, through the gateway, with prompts from template files."""
