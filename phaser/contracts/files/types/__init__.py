"""Column types and rules for the keywords of contract files that the core types lack."""
