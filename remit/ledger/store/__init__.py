"""The ledger's SQL. Each public function is one transaction, or one read."""
