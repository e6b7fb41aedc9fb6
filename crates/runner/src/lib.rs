//! Dispatches, supervises and finalizes Bulldog's runs.
