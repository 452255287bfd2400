"""Choosing the genes that tell classes apart."""
