//! A test's own PostgreSQL database.

use postgres::{Client, NoTls};

pub struct Database {
    admin_url: String,
    name: String,
}

impl Database {
    /// `None` means SQLite, which the server sets up by itself.
    pub fn from_environment() -> Option<Self> {
        let admin_url = std::env::var("BULLDOG_TEST_DATABASE_URL").ok()?;
        let database = Self { admin_url, name: format!("test_{}", uuid::Uuid::new_v4().simple()) };
        database.admin(&format!("CREATE DATABASE {}", database.name)).unwrap();
        Some(database)
    }

    pub fn url(&self) -> String {
        let mut url = reqwest::Url::parse(&self.admin_url).unwrap();
        url.set_path(&self.name);
        url.into()
    }

    pub fn connect(&self) -> Client {
        Client::connect(&self.url(), NoTls).unwrap()
    }

    fn admin(&self, statement: &str) -> Result<(), postgres::Error> {
        Client::connect(&self.admin_url, NoTls)?.batch_execute(statement)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Err(error) = self.admin(&format!("DROP DATABASE {} WITH (FORCE)", self.name)) {
            eprintln!("could not drop {}: {error}", self.name);
        }
    }
}
