"""Text models: features, term selection, SVMs, evaluation and model files."""
