"""PostgreSQL's plans in the graph's own words."""
