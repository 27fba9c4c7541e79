"""Results as people read them: text for the terminal, and pages to hand on."""
