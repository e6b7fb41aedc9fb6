//! From a package to files.

use std::collections::BTreeMap;

use bulldog_model::bundle::{File, Files, INSTRUCTIONS_FILE};
use bulldog_model::refusal::Refusal;
use serde::Serialize;

use crate::sidecar::*;
use crate::*;

/// The slugs must be as [`slug`] gives them, and differ within each kind. Tasks and routines are one kind.
pub fn write(package: &Package) -> Result<Files, Refusal> {
    let Package { company, goals, labels, skills, agents, projects, tasks, routines } = package;
    let mut out = Writer::default();
    let card = CompanyCard {
        schema: Some(SCHEMA.to_owned()),
        name: company.name.clone(),
        slug: Some(slug(&company.name)),
        description: company.description.clone(),
        goals: Vec::new(),
    };
    out.card(COMPANY_FILE.to_owned(), &card, None)?;
    for skill in skills {
        out.folder(&format!("skills/{}", skill.slug), &skill.files);
    }
    for agent in agents {
        out.folder(&format!("agents/{}", agent.slug), &agent.instructions);
        let text = agent.instructions.get(INSTRUCTIONS_FILE).map(|file| file.content.as_str());
        out.card(agent.path(), &agent.card, text)?;
    }
    for project in projects {
        let card = ProjectCard { description: project.description.clone(), ..project.card.clone() };
        out.card(project.path(), &card, project.description.as_deref())?;
    }
    for routine in routines {
        let card = TaskCard { recurring: true, ..routine.card.clone() };
        out.card(routine.path(), &card, routine.description.as_deref())?;
    }
    let task_setups: Vec<_> = tasks.iter().map(|task| out.task(task)).collect::<Result<_, _>>()?;

    let setups = PaperclipFile {
        schema: Some(PAPERCLIP_SCHEMA.to_owned()),
        schema_version: Some(PAPERCLIP_SCHEMA_VERSION),
        company: company.setup.clone(),
        sidebar: Sidebar {
            agents: agents.iter().map(|it| it.slug.clone()).collect(),
            projects: projects.iter().map(|it| it.slug.clone()).collect(),
        },
        labels: labels.clone(),
        agents: entries(agents.iter().map(|it| (&it.slug, &it.setup))),
        projects: entries(projects.iter().map(|it| (&it.slug, &it.setup))),
        routines: entries(routines.iter().map(|it| (&it.slug, &it.setup))),
        tasks: entries(tasks.iter().map(|it| &it.slug).zip(&task_setups)),
    };
    let extras = BulldogFile {
        schema: Some(BULLDOG_SCHEMA.to_owned()),
        company: company.extra.clone(),
        goals: goals.clone(),
        agents: entries(agents.iter().map(|it| (&it.slug, &it.extra))),
        projects: entries(projects.iter().map(|it| (&it.slug, &it.extra))),
        routines: entries(routines.iter().map(|it| (&it.slug, &it.extra))),
        tasks: entries(tasks.iter().map(|it| (&it.slug, &it.extra))),
        skills: entries(skills.iter().map(|it| (&it.slug, &it.extra))),
        executable: out
            .0
            .iter()
            .filter(|(_, it)| it.executable)
            .map(|(path, _)| path.clone())
            .collect(),
    };
    out.text(PAPERCLIP_FILE.to_owned(), yaml::write(PAPERCLIP_FILE, &setups)?);
    out.text(BULLDOG_FILE.to_owned(), yaml::write(BULLDOG_FILE, &extras)?);
    Ok(out.0)
}

fn entries<'a, T: Clone + Default + PartialEq + 'a>(
    parts: impl Iterator<Item = (&'a String, &'a T)>,
) -> BTreeMap<String, T> {
    parts
        .filter(|(_, part)| !is_empty(*part))
        .map(|(slug, part)| (slug.clone(), part.clone()))
        .collect()
}

#[derive(Default)]
struct Writer(Files);

impl Writer {
    fn text(&mut self, path: String, text: String) {
        self.0.insert(path, File::text(text));
    }

    fn card(
        &mut self,
        path: String,
        card: &impl Serialize,
        body: Option<&str>,
    ) -> Result<(), Refusal> {
        yaml::write_card(&path, card, body).map(|text| self.text(path, text))
    }

    fn folder(&mut self, folder: &str, files: &Files) {
        self.0.extend(files.iter().map(|(path, file)| (format!("{folder}/{path}"), file.clone())));
    }

    /// Gives the task's entry for the sidecar, in which documents are paths.
    fn task(&mut self, task: &Task) -> Result<TaskSetup, Refusal> {
        self.card(task.path(), &task.card, task.description.as_deref())?;
        let mut setup = task.setup.clone();
        for document in &mut setup.documents {
            let path = format!("tasks/{}/documents/{}.md", task.slug, document.key);
            self.text(path.clone(), std::mem::take(&mut document.body));
            document.path = Some(path);
        }
        Ok(setup)
    }
}
