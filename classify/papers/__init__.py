"""The methods of the three papers, as published. See docs/papers.md."""
