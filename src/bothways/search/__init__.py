"""Answer a query: plan it, ask the back end for candidates, rank them, and make hits."""
