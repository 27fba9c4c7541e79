"""Gold sets: codebooks, samples, raters, votes, agreement and resolution."""
