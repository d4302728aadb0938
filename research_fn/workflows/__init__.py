"""The durable generators, with their steps and prompts."""
