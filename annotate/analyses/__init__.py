"""Analyses: posts in, annotations out."""
