"""The report: what people say in a corpus, as data and as a page."""
