//! The crawler and the page store.
