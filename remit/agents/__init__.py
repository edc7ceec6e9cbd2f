"""What users declare about agents, and their pure rules. Nothing here does I/O."""
