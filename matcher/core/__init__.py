"""Records, results and errors: the words that every layer shares."""
