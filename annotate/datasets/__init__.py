"""Reading training data from a table, a gold set or a corpus."""
