"""One module a suite. Each has `runs(setup)` and `report(results)`."""
