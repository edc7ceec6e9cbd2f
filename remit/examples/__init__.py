"""Complete teams that run as they are."""
