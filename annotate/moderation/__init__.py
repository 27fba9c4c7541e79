"""Models that moderate: PULL, insults, relevance, valence and profanity."""
