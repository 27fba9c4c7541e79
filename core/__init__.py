"""What all other folders share: records, queries, settings, text, file formats and masking."""
