"""Tools for working on Grantry. None of this is part of the product."""
