"""Importing a forum's dump, a review site's export or any table of posts."""
