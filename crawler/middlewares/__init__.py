"""Downloader middlewares that every request passes: pages, redirects, robots.txt, scripts."""
