//! The files as a sandbox sees them: all read-only, but for the paths that are said to differ.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::about;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// Empty and read-only.
    Hidden,
    /// Empty at first. What is written there ends with the sandbox.
    Private,
    Read,
    Write,
}

#[derive(Clone, Debug, Default)]
pub struct View {
    /// By real path. In this order a folder comes before what is in it, so the deepest one wins.
    mounts: BTreeMap<PathBuf, Access>,
    /// The other names by which those paths were given.
    aliases: BTreeMap<PathBuf, PathBuf>,
}

impl View {
    /// For a path that must exist.
    pub fn grant(&mut self, path: &Path, access: Access) -> io::Result<()> {
        let real = path.canonicalize().map_err(about(path))?;
        if Path::new("/proc").starts_with(&real) {
            return Err(io::Error::other(format!("{} would show other processes", path.display())));
        }
        self.aliases.insert(path.to_owned(), real.clone());
        self.mounts.insert(real, access);
        Ok(())
    }

    /// For a path that need not exist.
    pub fn cover(&mut self, path: &Path, access: Access) {
        self.grant(path, access).ok();
    }

    /// Takes away the right to write. It reveals nothing, even if the path is a link.
    pub fn protect(&mut self, path: &Path) {
        if let Ok(real) = path.canonicalize()
            && self.access(&real) == Access::Write
        {
            self.mounts.entry(real).or_insert(Access::Read);
        }
    }

    /// Lets a real path be read, if it cannot be yet.
    pub fn reveal(&mut self, real: &Path) {
        if self.is_emptied(real) {
            self.mounts.entry(real.to_owned()).or_insert(Access::Read);
        }
    }

    /// Hides a real path, unless it is out of sight or has been granted by name.
    pub fn hide(&mut self, real: &Path) {
        if !self.is_emptied(real) {
            self.mounts.entry(real.to_owned()).or_insert(Access::Hidden);
        }
    }

    /// Spares a path that happens to be in a private folder, unless the agent may have linked it there.
    pub fn keep_visible(&mut self, path: &Path) {
        let Ok(real) = path.canonicalize() else { return };
        if path.is_relative() || self.access(path) == Access::Write {
            return;
        }
        self.aliases.insert(path.to_owned(), real.clone());
        if self.access(&real) == Access::Private {
            self.mounts.entry(real).or_insert(Access::Read);
        }
    }

    fn is_emptied(&self, path: &Path) -> bool {
        matches!(self.access(path), Access::Hidden | Access::Private)
    }

    fn access(&self, path: &Path) -> Access {
        path.ancestors().find_map(|it| self.mounts.get(it).copied()).unwrap_or(Access::Read)
    }

    /// The arguments that make bubblewrap show this.
    pub fn args(&self) -> Vec<String> {
        let mut args = Vec::new();
        let mut add = |words: &[&str]| args.extend(words.iter().copied().map(String::from));
        add(&["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]);
        for (path, access) in &self.mounts {
            let name = &path.to_string_lossy();
            match access {
                Access::Read => add(&["--ro-bind-try", name, name]),
                Access::Write => add(&["--bind-try", name, name]),
                Access::Hidden | Access::Private if path.is_dir() => add(&["--tmpfs", name]),
                Access::Hidden | Access::Private => add(&["--dev-bind", "/dev/null", name]),
            }
        }
        for (alias, real) in self.lost_aliases() {
            add(&["--symlink", &real.to_string_lossy(), &alias.to_string_lossy()]);
        }
        for (path, _) in
            self.mounts.iter().filter(|(path, access)| **access == Access::Hidden && path.is_dir())
        {
            add(&["--remount-ro", &path.to_string_lossy()]);
        }
        args
    }

    /// The names that lead nowhere any more, because a link on their way is in an emptied folder.
    fn lost_aliases(&self) -> Vec<(&PathBuf, &PathBuf)> {
        let mut lost: Vec<(&PathBuf, &PathBuf)> = Vec::new();
        for (alias, real) in &self.aliases {
            let first_link = alias.ancestors().filter(|part| part.is_symlink()).last();
            if first_link.is_some_and(|link| self.is_emptied(link))
                && !lost.iter().any(|(earlier, _)| alias.starts_with(earlier))
            {
                lost.push((alias, real));
            }
        }
        lost
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;

    #[test]
    fn a_link_that_an_agent_made_reveals_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let [home, work, other] = ["home", "work", "other"].map(|name| root.join(name));
        let token = home.join("token");
        [&home, &work, &other].iter().for_each(|it| fs::create_dir(it).unwrap());
        fs::write(&token, "").unwrap();
        let mut view = View::default();
        view.cover(&root, Access::Private);
        view.cover(&home, Access::Hidden);
        view.cover(&work, Access::Write);

        for (name, target) in [("hooks", &token), ("bin", &other)] {
            symlink(target, work.join(name)).unwrap();
            view.protect(&work.join(name));
            view.keep_visible(&work.join(name));
        }

        assert_eq!([view.access(&token), view.access(&other)], [Access::Hidden, Access::Private]);
        view.keep_visible(&other);
        assert_eq!(view.access(&other), Access::Read);
    }
}
