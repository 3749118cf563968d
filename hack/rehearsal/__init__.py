"""A scripted model, so that the demo and the tests need no key. It knows Grantry only by its requests."""
