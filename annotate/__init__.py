"""What people and models add to a corpus."""
