//! Bulldog's commands and queries.
