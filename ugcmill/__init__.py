"""Turn a search query into a corpus of user-generated content."""
