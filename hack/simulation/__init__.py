"""A simulated city, on the product's own rules for awards and reputation."""
