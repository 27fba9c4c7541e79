"""Records, errors, settings, language identification and the worker pool."""
