"""Extraction without the network: from files, archives and stored pages."""
