"""Random loads under random faults, and an oracle that knows every change. docs/guarantees.md has the commands."""
