"""What models see of a text: n-grams, word lists and sentence embeddings."""
