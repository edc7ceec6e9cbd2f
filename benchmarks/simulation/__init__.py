"""A seeded random simulation of the real ledger on real Postgres, judged against a model of the provider.

`scenario` draws some features and a run of steps. `callers`, `workers` and `people` take the steps, on the effects that
`shop` declares and the database of `stage`. `world` is what really happened, and `oracle` holds all that anyone is
told to it. Each seed then plays a scenario of `merchants`, about the provider's side and tenants. `plants` are faults
that show the search has teeth.

One transaction runs at a time, so this explores orders of events. Races within a transaction are tested elsewhere.
"""
