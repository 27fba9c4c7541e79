"""Themes: what posts are about, found by clustering their clauses."""
