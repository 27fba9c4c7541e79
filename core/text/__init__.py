"""Words, sentences, languages, search expressions and similarity."""
