"""The pages. They only read: their buttons call the API."""
