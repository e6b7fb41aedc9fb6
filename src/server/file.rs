//! `bulldog.toml`. Each key is a flag of `serve`, and becomes that flag's default, so that a variable
//! or the flag itself still wins.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bulldog_model::{front_matter, home::Home};
use clap::error::{ContextKind, ErrorKind as Misuse};
use clap::{Arg, Args, Command};
use toml::{Table, Value};

use super::Serve;
use crate::error::{Error, Explain, Result};

const BYTES_MAX: u64 = 1 << 20;
const SEE_HELP: &str = "the keys are the flags of `bulldog serve --help`, without their dashes";

/// The words that each key stands for, as they would be typed.
#[derive(Debug, Default, PartialEq)]
pub struct SettingsFile(BTreeMap<String, Vec<String>>);

pub fn path(home: &Home) -> PathBuf {
    home.root().join("bulldog.toml")
}

impl SettingsFile {
    /// A home need not have one.
    pub fn of(home: &Home) -> Result<Self> {
        let path = path(home);
        let failure = format!("cannot read {}", path.display());
        match path.metadata() {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Self::default());
            }
            Ok(file) if file.len() > BYTES_MAX => {
                return Err(Error::new(
                    format!("{failure}: it is over {BYTES_MAX} bytes"),
                    SEE_HELP,
                ));
            }
            _ => {}
        }
        let bytes = std::fs::read(&path).explain(&failure, "check its permissions")?;
        Self::parse(&bytes, home.root())
            .map_err(|why| Error::new(format!("{failure}: {why}"), SEE_HELP))
    }

    fn parse(bytes: &[u8], folder: &Path) -> Result<Self, String> {
        let (text, _, garbled) = encoding_rs::UTF_8.decode(bytes);
        let text = front_matter::plain_line_ends(&text);
        // The library's own message quotes the line, which may hold a password.
        let table: Table = text.parse().map_err(|error: toml::de::Error| {
            let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or("");
            let seen = format!("line {}: {}", before.matches('\n').count() + 1, error.message());
            front_matter::explained(seen, &text)
        })?;
        let serve = Serve::augment_args(Command::new("serve")).mut_args(|arg| arg.env(None));
        let mut settings = BTreeMap::new();
        for (typed, value) in table {
            let key = typed.to_ascii_lowercase().replace('_', "-");
            let is_folder =
                |arg: &Arg| arg.get_value_names().is_some_and(|names| names[0] == "DIR");
            let is_folder =
                serve.get_arguments().any(|it| it.get_long() == Some(&key) && is_folder(it));
            let mut words = words(value).map_err(|why| format!("`{typed}` {why}"))?;
            // In a comment it does no harm.
            if garbled && words.iter().any(|word| word.contains(char::REPLACEMENT_CHARACTER)) {
                return Err(format!("`{typed}` is garbled; save the file as UTF-8"));
            }
            for word in words.iter_mut().filter(|_| is_folder) {
                *word = located(word, folder).display().to_string();
            }
            check(&serve, &key, &words).map_err(|why| format!("`{typed}` {why}"))?;
            if settings.insert(key, words).is_some() {
                return Err(format!("`{typed}` is there twice"));
            }
        }
        Ok(Self(settings))
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// Sets the defaults of a command that shares flags with `serve`, and of those below it.
    pub fn apply(&self, command: Command) -> Command {
        let with_default = |arg: Arg| match arg.get_long().and_then(|long| self.0.get(long)) {
            Some(words) => arg.default_values(words.clone()),
            None => arg,
        };
        command.mut_args(with_default).mut_subcommands(|below| self.apply(below))
    }
}

/// No shell has seen the word, so its `~` is still there.
fn located(word: &str, folder: &Path) -> PathBuf {
    match Path::new(word).strip_prefix("~").ok().zip(std::env::home_dir()) {
        Some((below, home)) => home.join(below),
        None => folder.join(word),
    }
}

fn words(value: Value) -> Result<Vec<String>, &'static str> {
    match value {
        Value::String(text) => Ok(vec![text]),
        Value::Integer(_) | Value::Boolean(_) | Value::Float(_) => Ok(vec![value.to_string()]),
        Value::Array(items) => {
            Ok(items.into_iter().map(words).collect::<Result<Vec<_>, _>>()?.concat())
        }
        Value::Table(_) => Err("is a section, and the file has none"),
        Value::Datetime(_) => Err("is a date, which no setting takes"),
    }
}

/// Tries the setting as a flag. An empty list is tried too, for its name.
fn check(serve: &Command, key: &str, words: &[String]) -> Result<(), String> {
    let is_list = |arg: &Arg| arg.get_long() == Some(key) && arg.get_value_delimiter().is_some();
    if words.is_empty() && serve.get_arguments().any(is_list) {
        return Ok(());
    }
    let words = if words.is_empty() { &[String::new()] } else { words };
    let flags = words.iter().map(|word| format!("--{key}={word}"));
    let Err(error) = serve.clone().no_binary_name(true).try_get_matches_from(flags) else {
        return Ok(());
    };
    let said = |kind| error.get(kind).map(ToString::to_string).filter(|it| !it.is_empty());
    Err(match (error.kind(), std::error::Error::source(&error), said(ContextKind::ValidValue)) {
        (Misuse::UnknownArgument, ..) => match said(ContextKind::SuggestedArg) {
            Some(near) => {
                format!("is not a setting; did you mean `{}`?", near.trim_start_matches('-'))
            }
            None => "is not a setting".to_owned(),
        },
        (Misuse::ArgumentConflict, ..) => "takes one value".to_owned(),
        (_, Some(cause), _) => format!("is wrong: {cause}"),
        (_, None, Some(choices)) => format!("must be one of {choices}"),
        _ => "cannot have that value".to_owned(),
    })
}

/// Adds a setting that the file does not have, and keeps all that it does.
pub fn add(home: &Home, key: &str, value: &str) -> std::io::Result<()> {
    let old = match std::fs::read(path(home)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    let new = format!("{key} = {}\n{}", Value::from(value), encoding_rs::UTF_8.decode(&old).0);
    super::presence::replace(&path(home), new.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: impl AsRef<[u8]>) -> Result<SettingsFile, String> {
        SettingsFile::parse(text.as_ref(), Path::new("/home"))
    }

    #[test]
    fn it_reads_the_same_however_it_was_saved() {
        let clean = "node-runs = 4\nlabels = [\"gpu\", \"eu\"]\nbackup-dir = \"/home/old\"\n";
        let wide = [0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes);
        for variant in [
            format!("\u{feff}{}", clean.replace('\n', "\r\n\r\n")).into_bytes(),
            clean.replace("node-runs = 4", "NODE_RUNS = '4' # four").into_bytes(),
            clean.replace("/home/old", "old").trim_end().into(),
            clean.replace('\n', " \r").into(),
            [b"# Caf\xe9\n", clean.as_bytes()].concat(),
            wide.collect(),
        ] {
            assert_eq!(parse(variant).unwrap(), parse(clean).unwrap());
        }
    }

    #[test]
    fn a_folder_may_start_at_the_users_home_and_is_never_garbled() {
        let want = std::env::home_dir().unwrap().join("old").display().to_string();
        assert_eq!(parse("backup-dir = '~/old'").unwrap().0["backup-dir"], [want]);
        assert!(parse(b"backup-dir = 'caf\xe9'").unwrap_err().contains("save the file as UTF-8"));
    }

    #[test]
    fn a_fault_is_named_and_no_line_is_quoted() {
        for (text, want) in [
            ("node-rnus = 4", "`node-rnus` is not a setting; did you mean `node-runs`?"),
            ("lables = []", "`lables` is not a setting"),
            ("[server]\nlisten = ':1'", "`server` is a section"),
            ("role = 'boss'", "`role` must be one of api, worker, all"),
            ("lease = 60", "`lease` is wrong: expected a length of time"),
            ("listen = ['127.0.0.1:1', '127.0.0.1:2']", "`listen` takes one value"),
            ("log = 'info'\nrole =\u{a0}'api'", "line 2 has a no-break space"),
            ("log = 'info'\nLOG = 'warn'", "is there twice"),
            ("\ndatabase-url = postgres://me:hunter2@db", "line 2: "),
        ] {
            let said = parse(text).unwrap_err();
            assert!(said.contains(want) && !said.contains("hunter2"), "{said}");
        }
    }
}
