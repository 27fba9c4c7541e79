"""What a page's address and links say about its thread."""
