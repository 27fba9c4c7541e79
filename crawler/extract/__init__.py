"""From a response to blocks and links, with no network and no database."""
