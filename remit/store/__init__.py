"""Postgres: the schema, the SQL, and the only imports of asyncpg."""
