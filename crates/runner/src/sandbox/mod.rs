//! The sandbox: bubblewrap, with a view of the files that is drawn for one run.
//!
//! The server says what a [`Sandbox`] is for. The supervisor draws the view once the workspace
//! exists, and tries it before anything is started in it.

mod git;
mod stand_in;
mod trial;
mod user;
mod view;

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bulldog_adapters::Program;
use bulldog_adapters::variables::{self, Variables};
use bulldog_model::adapter::AdapterOptions;
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::text;
use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use crate::os;
use stand_in::StandIns;
pub use trial::trial;
use view::{Access, View};

/// The network is kept, for the model and for Bulldog. Without `--die-with-parent`, what a program
/// leaves running is ended by its supervisor, as it is outside.
const ISOLATION: [&str; 5] =
    ["--unshare-pid", "--unshare-ipc", "--new-session", "--cap-drop", "ALL"];
/// Other programs' temporary files and sockets are here, so the sandbox gets empty ones.
const SHARED_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/run"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Sandbox {
    bwrap: PathBuf,
    server_home: PathBuf,
    /// They say where the user's and the tool's files are.
    env: Variables,
    grants: Grants,
}

/// What one run is let into, beyond the folder that it starts in.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Grants {
    /// Its issue's folder, which may be yet to be made.
    pub workspace: Option<PathBuf>,
    /// The adapter whose tool keeps state.
    pub adapter: Option<AdapterOptions>,
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
}

impl Sandbox {
    /// `server` is the server's environment, and `env` that of the programs to be confined.
    pub fn new(
        server_home: &Path,
        server: &Variables,
        env: &Variables,
        grants: Grants,
    ) -> Result<Self, Failure> {
        let bwrap = bulldog_adapters::bubblewrap(server).map_err(unusable)?;
        Ok(Self { bwrap, server_home: server_home.to_owned(), env: env.clone(), grants })
    }

    /// Blocks while it tries the sandbox, so that its own failure is never taken for a program's.
    pub fn around(&self, cwd: &Path) -> Result<Confinement, Failure> {
        let mut stand_ins = StandIns::default();
        let view = self.view(cwd, &mut stand_ins).map_err(unusable)?;
        let confinement = Confinement {
            bwrap: self.bwrap.clone(),
            view,
            cwd: cwd.to_owned(),
            _stand_ins: stand_ins,
        };
        confinement.try_script(":", &variables::select(&self.env, variables::BASIC))?;
        Ok(confinement)
    }

    fn view(&self, cwd: &Path, stand_ins: &mut StandIns) -> io::Result<View> {
        let Grants { workspace, adapter, readable, writable } = &self.grants;
        let mut workspaces = vec![cwd];
        workspaces.extend(workspace.as_deref().filter(|folder| *folder != cwd && folder.exists()));

        let mut view = View::default();
        SHARED_FOLDERS.iter().for_each(|folder| view.cover(Path::new(folder), Access::Private));
        user::hide_credentials(&mut view, &self.env);
        user::open_caches(&mut view, &self.env);
        readable.iter().try_for_each(|path| view.grant(path, Access::Read))?;
        writable.iter().try_for_each(|path| view.grant(path, Access::Write))?;
        workspaces.iter().try_for_each(|folder| view.grant(folder, Access::Write))?;
        // After the grants, so that none of them opens the home as a whole.
        view.cover(&self.server_home, Access::Hidden);
        user::keep_programs_visible(&mut view, &self.env);
        view.keep_visible(Path::new("/etc/resolv.conf"));
        for folder in workspaces {
            git::allow_commits(&mut view, stand_ins, folder, &self.server_home)?;
        }
        for state in adapter.iter().flat_map(|it| bulldog_adapters::adapter(it).state(&self.env)) {
            user::open_tool_state(&mut view, stand_ins, &state)?;
        }
        Ok(view)
    }
}

/// A sandbox that is known to work. Keep it until the processes in it are gone.
pub struct Confinement {
    bwrap: PathBuf,
    view: View,
    cwd: PathBuf,
    _stand_ins: StandIns,
}

impl Confinement {
    /// The environment is inherited, so none of it is in the arguments.
    pub fn wrap(&self, program: &Program) -> Program {
        let mut view = self.view.clone();
        view.keep_visible(&program.path);
        let (cwd, path) = (self.cwd.to_string_lossy(), program.path.to_string_lossy());
        let mut args = view.args();
        args.extend(ISOLATION.into_iter().chain(["--chdir", &cwd, "--", &path]).map(String::from));
        args.extend(program.args.iter().cloned());
        Program { path: self.bwrap.clone(), args, env: program.env.clone() }
    }

    fn try_script(&self, script: &str, env: &Variables) -> Result<(), Failure> {
        let shell = Program::new("/bin/sh".into(), vec!["-c".to_owned(), script.to_owned()]);
        let Program { path, args, .. } = self.wrap(&shell);
        let output =
            Command::new(&path).args(args).env_clear().envs(env).stdin(Stdio::null()).output();
        let output = output.map_err(|error| unusable(format!("{}: {error}", path.display())))?;
        if output.status.success() {
            return Ok(());
        }
        let complaint = text::gist(&String::from_utf8_lossy(&output.stderr), text::LINE_MAX);
        Err(unusable(format!("{complaint} ({})", output.status)))
    }
}

/// The process group of the program that this `bwrap` confines. Signalling bwrap's own group would
/// only end bwrap, which is right while it has yet to start the program.
pub fn group_inside(bwrap: Pid) -> Pid {
    let mut processes = os::processes().unwrap_or_default().into_iter();
    let first_inside = processes.find(|process| process.parent == bwrap.as_raw_pid());
    first_inside.and_then(|process| Pid::from_raw(process.group)).unwrap_or(bwrap)
}

fn unusable(why: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::Configuration, format!("The sandbox cannot work: {why}"))
}

/// Names the file that an error is about.
fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
