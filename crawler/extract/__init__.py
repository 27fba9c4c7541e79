"""From a response to blocks and links, with no network and no database."""

import warnings

# trafilatura imports urllib3's SOCKS support for a downloader that we do not use.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")
