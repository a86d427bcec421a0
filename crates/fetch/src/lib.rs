//! The HTTP client of agentedge: DNS, timeouts, decoding and limits.
