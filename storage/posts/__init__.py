"""Stored blocks: writing, reading, searching and forgetting them."""
