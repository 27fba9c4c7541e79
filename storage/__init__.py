"""The corpus database, and tables in and out."""
