"""Image files and the tables that describe them."""
