"""Word lists. lexicon.py describes their format."""
