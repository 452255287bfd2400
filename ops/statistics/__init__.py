"""Tests and estimates that do not depend on the kind of data."""
