"""Remit beside its peers, on one workload and the same servers: `python -m benchmarks.compare`."""
