"""The tables and queries of gold sets."""
