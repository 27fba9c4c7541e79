"""Reading a corpus: search, threads, facets and status."""
