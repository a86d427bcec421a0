//! Routing, negotiation, relay, rendering and metrics.
