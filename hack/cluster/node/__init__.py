"""What runs inside the native node: Kubernetes itself, and the add-ons that a cloud would supply."""
