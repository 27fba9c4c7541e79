"""Train, judge and apply models."""
