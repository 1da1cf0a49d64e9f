"""Generated queries, whose answers must be the same from the org and from a local copy."""
