"""Built-in scenarios, written as users would write theirs."""
