//! The boundary between Bulldog and an agent's runtime.
