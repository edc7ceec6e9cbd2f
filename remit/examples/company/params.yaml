purpose: We may buy route planning from this company, on a three-year contract.
dealbreakers:
  - It sells or shares its customers' data.
  - It has less than twelve months of cash.
rounds: 2
