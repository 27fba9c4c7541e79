"""Where posts come from: search services, platforms' APIs, and the user's own files.

`base.Source` is what a service or platform implements, and `registry` finds the implementations.
"""
