"""The skeleton format: reading a file, and what its keys mean for a command and its output."""
