"""Messages between pods, the controller and the gateway."""
