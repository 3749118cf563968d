"""The controller: kopf's watches, a queue, and one reconciler a kind."""
