"""Counts over a corpus."""
