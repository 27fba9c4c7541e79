"""The verbs of gold sets."""
