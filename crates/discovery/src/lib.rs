//! Readers and writers for robots.txt, sitemaps, llms.txt and well-known documents.
