"""From the pixels of a stained tissue image to its features."""
