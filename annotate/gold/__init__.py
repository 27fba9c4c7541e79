"""Gold sets: codebooks, samples, votes, agreement and resolution. No input or output."""
