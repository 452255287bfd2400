"""The stages of an expression study."""
