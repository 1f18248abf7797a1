"""`ontoshell mcp`: tools for an agent, behind a guard that it cannot lift."""
