"""What a set of posts talks about, in words that a reader can check. No model, and no corpus."""
