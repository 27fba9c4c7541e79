"""Keeping a corpus going: schedule, forget, move and doctor."""
