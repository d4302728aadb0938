"""Everything that a model is told."""
