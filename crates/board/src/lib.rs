//! Bulldog's web pages.
