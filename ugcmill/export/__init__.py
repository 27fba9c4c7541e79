"""Exports: formats, datasheets, and checking someone else's."""
