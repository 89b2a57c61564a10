"""`loopdeck mcp`: the agent's commands as MCP tools."""
