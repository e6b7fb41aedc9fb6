//! Bulldog's HTTP API.
