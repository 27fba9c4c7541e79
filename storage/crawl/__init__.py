"""The state of crawls: the frontier, runs, visits and raw pages."""
