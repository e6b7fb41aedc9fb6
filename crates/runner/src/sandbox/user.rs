//! The user's own files: credentials to hide, and the caches and tool state that a run must write.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use bulldog_adapters::{ToolState, variables::Variables};

use super::stand_in::{StandIns, ensure_folder};
use super::view::{Access, View};

/// A folder that a variable may name, and where in the user's home it is otherwise.
type Base = (&'static str, &'static str);

const HOME: Base = ("HOME", "");
const CACHE: Base = ("XDG_CACHE_HOME", ".cache");
const CONFIG: Base = ("XDG_CONFIG_HOME", ".config");
const DATA: Base = ("XDG_DATA_HOME", ".local/share");
const CARGO: Base = ("CARGO_HOME", ".cargo");
const GO: Base = ("GOPATH", "go");

const CREDENTIALS: &[(Base, &[&str])] = &[
    (
        HOME,
        &[".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", ".mozilla"],
    ),
    // Another server may have its home in the usual place.
    (HOME, &[".bulldog"]),
    (HOME, &[".netrc", ".git-credentials", ".pgpass", ".pypirc", ".vault-token", ".Xauthority"]),
    (CONFIG, &["gh", "gcloud", "git/credentials", "google-chrome", "chromium"]),
    (DATA, &["keyrings"]),
    (CARGO, &["credentials", "credentials.toml"]),
];

/// Each is made if its program is installed, since the program could not make it from inside.
const CACHES: &[(&str, Base, &[&str])] = &[
    ("cargo", CARGO, &["registry", "git"]),
    ("npm", HOME, &[".npm"]),
    ("pnpm", DATA, &["pnpm/store"]),
    ("pnpm", CACHE, &["pnpm"]),
    ("yarn", CACHE, &["yarn"]),
    ("bun", HOME, &[".bun/install/cache"]),
    ("pip", CACHE, &["pip"]),
    ("uv", CACHE, &["uv"]),
    ("poetry", CACHE, &["pypoetry"]),
    ("go", CACHE, &["go-build"]),
    ("go", GO, &["pkg"]),
    ("mvn", HOME, &[".m2/repository"]),
    ("ccache", CACHE, &["ccache"]),
];
/// Without these, Cargo would write its cache unlocked.
const CARGO_LOCKS: &[&str] = &[".package-cache", ".package-cache-mutate"];

pub fn hide_credentials(view: &mut View, env: &Variables) {
    for (base, names) in CREDENTIALS {
        places(env, *base, names).for_each(|path| view.cover(&path, Access::Hidden));
    }
}

pub fn open_caches(view: &mut View, env: &Variables) {
    for (program, base, names) in CACHES {
        let installed = which::which_in(program, env.get("PATH"), "/").is_ok();
        for path in places(env, *base, names) {
            if installed {
                // A home that cannot be written has no caches, sandbox or not.
                ensure_folder(&path).ok();
            }
            view.cover(&path, Access::Write);
        }
    }
    places(env, CARGO, CARGO_LOCKS).for_each(|lock| view.cover(&lock, Access::Write));
}

pub fn keep_programs_visible(view: &mut View, env: &Variables) {
    let path = env.get("PATH").into_iter().flat_map(env::split_paths);
    locate(env, HOME).into_iter().chain(path).for_each(|folder| view.keep_visible(&folder));
}

pub fn open_tool_state(
    view: &mut View,
    stand_ins: &mut StandIns,
    state: &ToolState,
) -> io::Result<()> {
    let folder = &state.folder;
    ensure_folder(folder)?;
    view.grant(folder, Access::Write)?;
    for name in state.settings_folders.iter().chain(state.private) {
        ensure_folder(&folder.join(name))?;
    }
    state.private.iter().for_each(|name| view.cover(&folder.join(name), Access::Private));
    for (name, blank) in state.settings_files {
        stand_ins.protect_file(view, &folder.join(name), blank)?;
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !state.is_writable(&entry.file_name().to_string_lossy()) {
            view.protect(&entry.path());
        }
    }
    Ok(())
}

fn places(env: &Variables, base: Base, names: &[&str]) -> impl Iterator<Item = PathBuf> {
    let base = locate(env, base);
    names.iter().filter_map(move |name| Some(base.as_ref()?.join(name)))
}

fn locate(env: &Variables, (variable, usual): Base) -> Option<PathBuf> {
    let named = |name| env.get(name).map(Path::new).filter(|path| path.is_absolute());
    named(variable).map(Path::to_owned).or_else(|| Some(named("HOME")?.join(usual)))
}
