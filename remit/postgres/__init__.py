"""The connection pool and the migrations. The ledger and the store both stand on them."""
