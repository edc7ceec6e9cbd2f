"""Every shape that is stored in a Temporal history. Only ever add to them, and never change a default."""
