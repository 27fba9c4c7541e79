"""Finding the posts on a page."""
