"""Generators on the Resonate SDK, in process or through a server. Knows nothing about papers."""
