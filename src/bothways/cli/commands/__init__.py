"""One module for each command. Its docstring is its line in `--help`."""
