"""What the guards of all extensions share: the review of a statement, its findings, and their fixes."""
