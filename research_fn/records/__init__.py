"""Plain data. Promises store these records, so a new field needs a default and an old one stays."""
