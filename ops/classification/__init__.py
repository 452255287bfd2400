"""Tumour classifiers, and their validation."""
