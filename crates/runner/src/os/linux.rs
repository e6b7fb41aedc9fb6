use std::{fs, io, path::Path, sync::LazyLock, time::Duration};

use rustix::fs::{CWD, Mode};
use rustix::process::{getpid, set_child_subreaper};
use rustix::thread::disable_transparent_huge_pages;

use super::{Identity, Process};

/// A supervisor with no children has no descendants.
pub const ADOPTS_ORPHANS: bool = true;
/// A FIFO's reader is woken when its last writer goes, so there is no need to look.
pub const FIFO_RECHECK: Duration = Duration::MAX;
pub const OPEN_FILES: u64 = 65_536;

/// Start times count from the boot, so they mean nothing without it.
static BOOT: LazyLock<String> =
    LazyLock::new(|| fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default());

pub fn adopt_orphans() -> io::Result<()> {
    Ok(set_child_subreaper(Some(getpid()))?)
}

/// Bulldog's allocator turns huge pages off for the process, and a child would inherit that.
pub fn with_huge_pages<T>(spawn: impl FnOnce() -> T) -> T {
    disable_transparent_huge_pages(false).ok();
    let spawned = spawn();
    disable_transparent_huge_pages(true).ok();
    spawned
}

/// The memory of this process that no file backs.
pub fn own_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
    line.trim().strip_suffix(" kB")?.parse().ok().map(|kib: u64| kib << 10)
}

pub fn make_fifo(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR)?)
}

pub fn processes() -> io::Result<Vec<Process>> {
    let mut found = Vec::new();
    for entry in fs::read_dir("/proc")? {
        if let Some(pid) = entry?.file_name().to_str().and_then(|name| name.parse().ok()) {
            found.extend(process(pid)?);
        }
    }
    Ok(found)
}

pub fn process(pid: i32) -> io::Result<Option<Process>> {
    use rustix::io::Errno;
    match fs::read(format!("/proc/{pid}/stat")) {
        Ok(stat) => Ok(parse_stat(pid, &String::from_utf8_lossy(&stat))),
        Err(error) => match Errno::from_io_error(&error) {
            // It has just gone, or it is another user's and hidden.
            Some(Errno::NOENT | Errno::SRCH | Errno::ACCESS | Errno::PERM) => Ok(None),
            _ => Err(error),
        },
    }
}

/// Whether the process was started with this `NAME=value` in its environment.
pub fn has_variable(pid: i32, variable: &str) -> bool {
    let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    environment.split(|byte| *byte == 0).any(|entry| entry == variable.as_bytes())
}

fn parse_stat(pid: i32, stat: &str) -> Option<Process> {
    // The name before these can hold anything. They are numbered as in proc_pid_stat(5).
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let field = |number: usize| fields.get(number - 3).copied();
    let (state, threads) = (field(3)?, field(20)?);
    // A process also shows as a zombie if only its first thread has exited.
    if matches!(state, "Z" | "X") && matches!(threads, "0" | "1") {
        return None;
    }
    Some(Process {
        identity: Identity { pid, birth: format!("{}/{}", BOOT.trim(), field(22)?) },
        parent: field(4)?.parse().ok()?,
        group: field(5)?.parse().ok()?,
        session: field(6)?.parse().ok()?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pass_for_other_fields_and_a_zombie_is_gone() {
        let stat =
            |state| format!("7 (a) S 1 (b) {state} 2 3 4 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 99 0");
        let found = parse_stat(7, &stat("S")).unwrap();
        assert_eq!((found.parent, found.group, found.session), (2, 3, 4));
        assert!(found.identity.birth.ends_with("/99"));
        assert_eq!(parse_stat(7, &stat("Z")), None);
    }
}
