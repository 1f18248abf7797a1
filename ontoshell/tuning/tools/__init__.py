"""What the tuning commands do: profile, compare, what-if and why-empty."""
