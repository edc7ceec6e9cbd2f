"""How Remit scales: with turns, ledger rows, parallel delegations and waiting conversations."""
