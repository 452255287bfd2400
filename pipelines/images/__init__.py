"""The stages of an image study."""
