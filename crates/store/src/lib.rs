//! Bulldog's SQL and migrations, for SQLite and PostgreSQL.
