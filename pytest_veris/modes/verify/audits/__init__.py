"""Trying a package's data, validators and checker. Each audit queues its runs at once, and is waited for later."""
