"""The review queue, and a moderator's decisions."""
