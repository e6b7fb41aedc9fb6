use std::{io, path::Path, process::Command, time::Duration};

use rustix::process::{Pid, getsid};

use super::{Identity, Process};

/// There is no subreaper, so descendants are found as those of a dead supervisor are.
pub const ADOPTS_ORPHANS: bool = false;
/// kqueue does not report that a FIFO's last writer has gone.
pub const FIFO_RECHECK: Duration = Duration::from_millis(250);
/// `OPEN_MAX`, above which a limit is refused.
pub const OPEN_FILES: u64 = 10_240;

pub fn own_bytes() -> Option<u64> {
    None
}

pub fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

pub fn with_huge_pages<T>(spawn: impl FnOnce() -> T) -> T {
    spawn()
}

pub fn make_fifo(path: &Path) -> io::Result<()> {
    match Command::new("/usr/bin/mkfifo").args(["-m", "600"]).arg(path).status()? {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(format!("mkfifo {}: {status}", path.display()))),
    }
}

pub fn processes() -> io::Result<Vec<Process>> {
    list(&["-A"])
}

pub fn process(pid: i32) -> io::Result<Option<Process>> {
    Ok(list(&["-p", &pid.to_string()])?.pop())
}

/// Whether the process was started with this `NAME=value` in its environment.
pub fn has_variable(pid: i32, variable: &str) -> bool {
    let command = ps(&["-E", "-ww", "-o", "command=", "-p", &pid.to_string()]);
    command.is_ok_and(|command| command.split_whitespace().any(|word| word == variable))
}

fn list(selection: &[&str]) -> io::Result<Vec<Process>> {
    let table = ps(&[selection, &["-o", "pid=,ppid=,pgid=,stat=,lstart="]].concat())?;
    Ok(table.lines().filter_map(|row| parse_row(row, session_of)).collect())
}

/// `ps` does not show it.
fn session_of(pid: i32) -> Option<i32> {
    Some(getsid(Some(Pid::from_raw(pid)?)).ok()?.as_raw_pid())
}

fn ps(args: &[&str]) -> io::Result<String> {
    // A fixed zone and language keep a start time the same in every reading.
    let output = Command::new("/bin/ps").args(args).env_clear().env("TZ", "UTC").output()?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn parse_row(row: &str, session_of: fn(i32) -> Option<i32>) -> Option<Process> {
    let fields: Vec<_> = row.split_whitespace().collect();
    let [pid, parent, group, state, birth @ ..] = fields.as_slice() else { return None };
    let pid = pid.parse().ok().filter(|_| !state.starts_with('Z'))?;
    // The kernel's own tasks are in group 0 and session 0, which is no pid.
    let (parent, group) = (parent.parse().ok()?, group.parse().ok().filter(|group| *group > 0)?);
    let session = session_of(pid)?;
    Some(Process { identity: Identity { pid, birth: birth.join(" ") }, parent, group, session })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_of_ps_is_a_process_unless_it_is_a_zombie() {
        let parse =
            |state| parse_row(&format!(" 7  2  3 {state}  Fri Jan  2 09:30:00 2026"), |_| Some(4));
        let found = parse("Ss").unwrap();
        assert_eq!((found.identity.pid, found.parent, found.group, found.session), (7, 2, 3, 4));
        assert_eq!(found.identity.birth, "Fri Jan 2 09:30:00 2026");
        assert_eq!(parse("Z+"), None);
    }
}
