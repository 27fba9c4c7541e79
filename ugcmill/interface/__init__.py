"""The Python interface. Like the commands, it is thin over the workflows."""
