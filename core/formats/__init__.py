"""The file formats that we read and write."""
