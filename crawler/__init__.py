"""Search, polite fetching and extraction."""
