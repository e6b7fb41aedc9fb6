//! From files to a package.

use std::collections::{BTreeMap, BTreeSet};

use bulldog_model::bundle::{File, Files, INSTRUCTIONS_FILE};
use bulldog_model::document::{KEY_MAX, is_key};
use bulldog_model::goal::{GoalLevel, GoalStatus};
use bulldog_model::{delivery::some_of, refusal::Refusal, skill::SKILL_FILE};
use serde::de::DeserializeOwned;

use crate::entries::Entries;
use crate::sidecar::*;
use crate::tree::{self, Tree};
use crate::*;

type Result<T> = std::result::Result<T, Refusal>;

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub package: Package,
    /// What the files hold and the package does not. Each names its file.
    pub warnings: Vec<String>,
}

pub fn read(files: Files) -> Result<Reading> {
    let mut reader =
        Reader { tree: Tree::new(files)?, warnings: Vec::new(), taken: BTreeMap::new() };
    let setups: PaperclipFile = reader.sidecar(PAPERCLIP_FILE)?;
    let extras: BulldogFile = reader.sidecar(BULLDOG_FILE)?;
    let (card, body): (CompanyCard, _) = reader.card(COMPANY_FILE)?;
    check_schema(COMPANY_FILE, card.schema, SCHEMA)?;
    check_schema(PAPERCLIP_FILE, setups.schema, PAPERCLIP_SCHEMA)?;
    check_schema(BULLDOG_FILE, extras.schema, BULLDOG_SCHEMA)?;
    if card.name.trim().is_empty() {
        return Err(problem(
            COMPANY_FILE,
            "needs a `name` in its front matter, between two lines of ---",
        ));
    }
    extras.executable.iter().for_each(|path| reader.tree.make_executable(path));

    let mut package = Package {
        company: Company {
            name: composed(&card.name),
            description: card.description.or(body),
            setup: setups.company,
            extra: extras.company,
        },
        goals: goals(extras.goals, card.goals)?,
        labels: setups.labels,
        skills: reader.skills(Entries::new("skills", BTreeMap::new(), extras.skills)?)?,
        agents: reader.agents(Entries::new("agents", setups.agents, extras.agents)?)?,
        projects: reader.projects(Entries::new("projects", setups.projects, extras.projects)?)?,
        ..Package::default()
    };
    let tasks = Entries::new("tasks", setups.tasks, extras.tasks)?;
    reader.tasks(
        tasks,
        Entries::new("routines", setups.routines, extras.routines)?,
        &mut package,
    )?;

    arrange(&mut package.agents, &setups.sidebar.agents, |it| &it.slug);
    arrange(&mut package.projects, &setups.sidebar.projects, |it| &it.slug);
    package.skills.sort_by_cached_key(|it| natural(&it.slug));
    package.tasks.sort_by_cached_key(|it| natural(&it.slug));
    package.routines.sort_by_cached_key(|it| natural(&it.slug));
    Ok(Reading { package, warnings: reader.finish() })
}

fn check_schema(file: &str, found: Option<String>, known: &str) -> Result<()> {
    match found.filter(|it| !it.trim().eq_ignore_ascii_case(known)) {
        Some(other) => {
            Err(problem(file, format!("has the schema {other}, and Bulldog reads {known}")))
        }
        None => Ok(()),
    }
}

fn goals(mut goals: Vec<Goal>, titles: Vec<String>) -> Result<Vec<Goal>> {
    let known: BTreeSet<_> = goals.iter().map(|goal| slug(&goal.title)).collect();
    let (level, status) = (Some(GoalLevel::Company), Some(GoalStatus::Active));
    let titles = titles.into_iter().filter(|title| !known.contains(&slug(title)));
    goals.extend(titles.map(|title| Goal { title, level, status, ..Goal::default() }));
    let mut seen = BTreeSet::new();
    for goal in &mut goals {
        goal.slug = slug(if goal.slug.is_empty() { &goal.title } else { &goal.slug });
        if !seen.insert(goal.slug.clone()) {
            return Err(problem(BULLDOG_FILE, format!("two goals have the slug {}", goal.slug)));
        }
    }
    Ok(goals)
}

/// Those that `order` does not name come last.
fn arrange<T>(records: &mut [T], order: &[String], slug_of: impl Fn(&T) -> &String) {
    let places: BTreeMap<_, _> = order.iter().enumerate().map(|(at, it)| (slug(it), at)).collect();
    records.sort_by_cached_key(|it| {
        (*places.get(slug_of(it)).unwrap_or(&usize::MAX), natural(slug_of(it)))
    });
}

/// Puts `acm-9` before `acm-10`.
fn natural(slug: &str) -> (String, Option<u64>) {
    let stem = slug.trim_end_matches(|c: char| c.is_ascii_digit());
    (stem.to_owned(), slug[stem.len()..].parse().ok())
}

struct Reader {
    tree: Tree,
    warnings: Vec<String>,
    /// The folder of each kind of record and slug.
    taken: BTreeMap<(&'static str, String), String>,
}

impl Reader {
    fn sidecar<T: DeserializeOwned + Default>(&mut self, file: &str) -> Result<T> {
        let found = self.tree.take(file).or_else(|| self.tree.take(&file.replace(".yaml", ".yml")));
        found.map_or(Ok(T::default()), |it| yaml::read(&it.path, it.text()?, &mut self.warnings))
    }

    fn card<T: DeserializeOwned + Default>(&mut self, path: &str) -> Result<(T, Option<String>)> {
        let entry = self.tree.take(path).ok_or_else(|| problem(path, "is missing"))?;
        yaml::read_card(&entry.path, entry.text()?, &mut self.warnings)
    }

    fn claim(&mut self, section: &'static str, folder: &str) -> Result<String> {
        let slug = slug(last_part(folder));
        match self.taken.insert((section, slug.clone()), folder.to_owned()) {
            Some(other) => {
                Err(problem(folder, format!("has the same slug as {other}; rename one")))
            }
            None => Ok(slug),
        }
    }

    fn skills(&mut self, mut entries: Entries<(), SkillExtra>) -> Result<Vec<Skill>> {
        let mut skills = Vec::new();
        for folder in self.tree.folders_with(SKILL_FILE, |parts| matches!(parts, ["skills", _, ..]))
        {
            // A skill inside another one is only a part of it, and has gone with it.
            let Some(entry) = self.tree.take(&format!("{folder}/{SKILL_FILE}")) else { continue };
            let mut files = self.tree.take_folder(&folder);
            if folder.split_once('/').is_some_and(|(_, key)| Skill::is_bundled(key)) {
                continue;
            }
            let read = bulldog_model::skill::read(entry.text()?);
            let (_, clean) = read.map_err(|refusal| problem(&entry.path, refusal))?;
            files.insert(SKILL_FILE.to_owned(), File::text(clean));
            let slug = self.claim("skills", &folder)?;
            skills.push(Skill { extra: entries.take(&slug).1, slug, files });
        }
        self.warnings.extend(entries.left_over());
        Ok(skills)
    }

    fn agents(&mut self, mut entries: Entries<AgentSetup, AgentExtra>) -> Result<Vec<Agent>> {
        let mut agents = Vec::new();
        for folder in
            self.tree.folders_with(INSTRUCTIONS_FILE, |parts| matches!(parts, ["agents", _]))
        {
            let (mut card, body): (AgentCard, _) =
                self.card(&format!("{folder}/{INSTRUCTIONS_FILE}"))?;
            card.name = name(&card.name, &folder);
            let mut instructions = self.tree.take_folder(&folder);
            instructions
                .extend(body.map(|text| (INSTRUCTIONS_FILE.to_owned(), File::text(text + "\n"))));
            let slug = self.claim("agents", &folder)?;
            let (setup, extra) = entries.take(&slug);
            agents.push(Agent { slug, card, instructions, setup, extra });
        }
        self.warnings.extend(entries.left_over());
        Ok(agents)
    }

    fn projects(
        &mut self,
        mut entries: Entries<ProjectSetup, ProjectExtra>,
    ) -> Result<Vec<Project>> {
        let mut projects = Vec::new();
        for folder in self.tree.folders_with(PROJECT_FILE, |parts| matches!(parts, ["projects", _]))
        {
            let (mut card, body): (ProjectCard, _) =
                self.card(&format!("{folder}/{PROJECT_FILE}"))?;
            card.name = name(&card.name, &folder);
            let description = body.or(card.description.take().as_deref().and_then(yaml::as_body));
            let slug = self.claim("projects", &folder)?;
            let (setup, extra) = entries.take(&slug);
            projects.push(Project { slug, card, description, setup, extra });
        }
        self.warnings.extend(entries.left_over());
        Ok(projects)
    }

    fn tasks(
        &mut self,
        mut tasks: Entries<TaskSetup, TaskExtra>,
        mut routines: Entries<RoutineSetup, RoutineExtra>,
        package: &mut Package,
    ) -> Result<()> {
        let fits = |parts: &[&str]| matches!(parts, ["tasks", _] | ["projects", _, "tasks", _]);
        for folder in self.tree.folders_with(TASK_FILE, fits) {
            let (mut card, description): (TaskCard, _) =
                self.card(&format!("{folder}/{TASK_FILE}"))?;
            card.name = name(&card.name, &folder);
            if let [_, project, _, _] = Vec::from_iter(folder.split('/'))[..] {
                card.project.get_or_insert_with(|| slug(project));
            }
            let slug = self.claim("tasks", &folder)?;
            card.recurring |= routines.has_setup(&slug);
            if card.recurring {
                let (setup, extra) = routines.take(&slug);
                package.routines.push(Routine { slug, card, description, setup, extra });
            } else {
                let (mut setup, extra) = tasks.take(&slug);
                setup.documents = self.documents(&folder, setup.documents)?;
                package.tasks.push(Task { slug, card, description, setup, extra });
            }
        }
        self.warnings.extend(tasks.left_over().chain(routines.left_over()));
        Ok(())
    }

    /// Those that the sidecar lists, then the other Markdown files in the task's `documents`.
    fn documents(&mut self, task: &str, mut documents: Vec<Document>) -> Result<Vec<Document>> {
        for document in &mut documents {
            let usual = || format!("{task}/documents/{}.md", document.key);
            let path = document.path.take().unwrap_or_else(usual);
            let missing =
                || problem(PAPERCLIP_FILE, format!("names {path}, which is not in the package"));
            document.body = tree::plain(self.tree.take(&path).ok_or_else(missing)?.text()?);
        }
        for (name, file) in self.tree.take_folder(&format!("{task}/documents")) {
            let path = format!("{task}/documents/{name}");
            match name.to_lowercase().strip_suffix(".md") {
                Some(key) => {
                    let body = tree::text(&path, &file)?.to_owned();
                    documents.push(Document {
                        key: key.replace(' ', "-"),
                        body,
                        ..Document::default()
                    });
                }
                None => self.warnings.push(format!("{path}: only Markdown can be a document")),
            }
        }
        check_keys(task, &documents)?;
        Ok(documents)
    }

    fn finish(mut self) -> Vec<String> {
        let for_readers = |path: &String| {
            let path = path.to_lowercase();
            ["readme", "license", "images/", ".git"].iter().any(|start| path.starts_with(start))
        };
        let unread: Vec<_> = self.tree.into_paths().filter(|path| !for_readers(path)).collect();
        if !unread.is_empty() {
            self.warnings
                .push(format!("{}: not part of any record, and left out", some_of(&unread)));
        }
        self.warnings
    }
}

/// A key is also the name of a file.
fn check_keys(task: &str, documents: &[Document]) -> Result<()> {
    let mut seen = BTreeSet::new();
    for Document { key, .. } in documents {
        if !is_key(key) {
            let rule = format!("up to {KEY_MAX} of a-z, 0-9, _ and -");
            return Err(problem(task, format!("the key of the document {key:?} must be {rule}")));
        } else if !seen.insert(key) {
            return Err(problem(task, format!("has two documents with the key {key}")));
        }
    }
    Ok(())
}

/// A record with no name in its front matter has that of its folder.
fn name(written: &str, folder: &str) -> String {
    let named = [written, last_part(folder)].into_iter().find(|it| !it.trim().is_empty());
    named.map_or_else(|| slug(""), composed)
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
