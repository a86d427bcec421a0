//! Streaming HTML to Markdown conversion in bounded memory.
