//! A server that outlives the command that started it.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use bulldog_model::home::Home;

use super::file::SettingsFile;
use super::presence::{self, Announcement};
use crate::error::{Error, Explain, Result};
use crate::terminal;

#[derive(Clone, Copy, PartialEq)]
pub enum Ensured {
    Started,
    AlreadyRunning,
}

/// Starts a server on the home unless it has one, and says so.
pub fn ensure(home: &Home) -> Result<Ensured> {
    if presence::find(home)?.is_some() {
        return Ok(Ensured::AlreadyRunning);
    }
    let mut serve = command(home)?;
    if let Some(last) = Announcement::last(home) {
        carry_on_from(&last, &SettingsFile::of(home)?, &mut serve)?;
    }
    let server = start(home, serve)?;
    terminal::remark(format!(
        "Started a server in the background at {}; `bulldog shutdown` stops it.\nIt logs to {}.",
        server.url,
        log(home).display(),
    ));
    Ok(Ensured::Started)
}

/// Agents that outlived the last server still call its address, and its records are where it
/// left them.
fn carry_on_from(last: &Announcement, file: &SettingsFile, serve: &mut Command) -> Result {
    let unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
    if last.postgres && unset("BULLDOG_DATABASE_URL") && !file.has("database-url") {
        return Err(super::records::elsewhere());
    }
    if let Some(address) = last.address().filter(|_| unset("BULLDOG_LISTEN") && !file.has("listen"))
    {
        serve.args(["--listen", &address.to_string()]);
    }
    Ok(())
}

/// `bulldog serve` on this home, for [`start`].
pub fn command(home: &Home) -> Result<Command> {
    let program = std::env::current_exe();
    let mut serve = Command::new(program.explain("cannot find this program", "run it again")?);
    serve.args(["serve", "--detached", "--home"]).arg(home.root()).current_dir(home.root());
    Ok(serve)
}

/// Returns once the server listens.
pub fn start(home: &Home, serve: Command) -> Result<Announcement> {
    presence::create(home)?;
    let log = log(home);
    let failure = "the server did not start";
    let hint = "run `bulldog serve` to see it start in the foreground";
    let (mut child, log_start) = spawn(serve, &log).explain(failure, hint)?;
    loop {
        let exited = child.try_wait().explain(failure, hint)?.is_some();
        // Another command may have started a server first, which is just as good.
        if let Some(server) = presence::find(home)? {
            return Ok(server);
        }
        if exited {
            let said = read_from(&log, log_start).explain(failure, hint)?;
            return Err(Error::new(format!("{failure}:\n{}", terminal::indent(&said)), hint));
        }
        std::thread::sleep(presence::GLANCE);
    }
}

/// Also gives the place in the log at which this server's lines begin.
fn spawn(mut serve: Command, log: &Path) -> io::Result<(Child, u64)> {
    let log = presence::private_file(log)?;
    let start = log.metadata()?.len();
    Ok((serve.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?, start))
}

fn read_from(log: &Path, start: u64) -> io::Result<String> {
    let mut file = File::open(log)?;
    file.seek(SeekFrom::Start(start))?;
    io::read_to_string(file)
}

pub fn log(home: &Home) -> PathBuf {
    home.root().join("server.log")
}
