"""Telling which stored post a found one is. Pure functions, with no database."""
