"""Spiders. `scrapy list` shows them."""
