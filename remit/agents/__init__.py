"""What users declare, and the pure logic. Nothing here does I/O."""
