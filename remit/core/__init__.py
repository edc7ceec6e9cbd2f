"""What every layer uses: JSON, limits, ids, signatures, settings and logs."""
