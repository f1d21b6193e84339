"""Makes the fuzzers' first inputs from the project's own tests."""
