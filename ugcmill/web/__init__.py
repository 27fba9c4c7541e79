"""The pages of `ugcmill serve`. They are thin, and call `Corpus`."""
