"""The SQL for everything but the ledger: transcripts, runs, costs, erasure and tokens."""
