"""One effect at a time and 32 at a time, beside the small guard libraries, on one Postgres."""
