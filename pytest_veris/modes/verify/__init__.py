"""Verifying problem packages."""
