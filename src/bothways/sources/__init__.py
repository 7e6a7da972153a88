"""Files and tables as documents: a reader for each format, and the sync that mirrors folders."""
