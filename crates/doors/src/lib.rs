//! MCP and A2A over the index.
