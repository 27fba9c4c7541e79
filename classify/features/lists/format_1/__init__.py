"""The word lists of model files of format 1, which hold none. Never edit these."""
