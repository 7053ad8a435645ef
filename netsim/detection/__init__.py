"""What wardens can tell: exact distributions, and the budgets that follow from them."""
