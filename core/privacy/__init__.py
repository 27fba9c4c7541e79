"""Masking of personal data in whatever leaves a corpus."""
