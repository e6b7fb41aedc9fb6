//! Every byte that a server has stored.

use std::fs;
use std::path::{Path, PathBuf};

use postgres::{Client, NoTls};

use super::World;

impl World {
    /// Requires that these words are in no file of the home, no row of the database, and not in
    /// the server's log.
    #[track_caller]
    pub fn assert_never_stored(&self, words: &str) {
        // The copy of the binary is large, and is older than anything that a test has said.
        let binaries = self.server.home.join("bin");
        for file in files_in(&self.server.home).iter().filter(|it| !it.starts_with(&binaries)) {
            let bytes = fs::read(file).unwrap_or_default();
            assert!(!String::from_utf8_lossy(&bytes).contains(words), "{words:?} is in {file:?}");
        }
        assert!(!self.server.log().contains(words), "{words:?} is in the server's log");
        let as_bytea: String = words.bytes().map(|byte| format!("{byte:02x}")).collect();
        for row in self.postgres_rows() {
            assert!(!row.contains(words) && !row.contains(&as_bytea), "{words:?} is in {row}");
        }
    }

    /// None on SQLite, whose rows are in the home's files.
    fn postgres_rows(&self) -> Vec<String> {
        let command = self.cli().command(&[]);
        let url = command.get_envs().find(|(name, _)| *name == "BULLDOG_DATABASE_URL");
        let Some(url) = url.and_then(|(_, url)| url?.to_str()) else { return Vec::new() };
        let mut client = Client::connect(url, NoTls).unwrap();
        let mut column = |query: &str| -> Vec<String> {
            client.query(query, &[]).unwrap().iter().map(|row| row.get(0)).collect()
        };
        let tables =
            column("SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = 'public'");
        tables
            .iter()
            .flat_map(|table| column(&format!("SELECT it::text FROM {table} it")))
            .collect()
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => files.extend(files_in(&entry.path())),
            Ok(kind) if kind.is_file() => files.push(entry.path()),
            _ => {}
        }
    }
    files
}
