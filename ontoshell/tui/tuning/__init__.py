"""What a statement will cost: the verdict, findings, plans and comparisons."""
