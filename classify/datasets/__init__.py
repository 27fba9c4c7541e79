"""Labelled texts, and how they are split for training and testing."""
