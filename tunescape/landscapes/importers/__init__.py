"""Readers of results that were made elsewhere, a file for each format."""
