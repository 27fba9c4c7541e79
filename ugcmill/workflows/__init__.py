"""The verbs of ugcmill, which the command line and the web pages call."""
