use bulldog_model::bundle::{File, Files};
use bulldog_model::issue::IssueStatus;
use proptest::prelude::{Strategy, any, prop, prop_assert_eq, proptest};
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use unicode_normalization::UnicodeNormalization;

use crate::*;

const CLEAN: [(&str, &str); 7] = [
    ("COMPANY.md", "---\nname: Café\nschema: agentcompanies/v1\n---\n\nWe brew.\n"),
    ("agents/zoë/AGENTS.md", "---\nname: Zoë\nreportsTo: bo\n---\n\nGrind.\n\nPour.\n"),
    ("agents/zoë/run.sh", "#!/bin/sh\necho hot\n"),
    ("skills/foam/SKILL.md", "---\nname: foam\ndescription: Milk.\n---\nSteam it.\n"),
    ("tasks/open-up/TASK.md", "---\nname: 2024\nassignee: zoë\n---\n"),
    ("tasks/open-up/documents/plan.md", "Early.\n"),
    (
        ".paperclip.yaml",
        "agents:\n  zoë:\n    role: cto\ntasks:\n  open-up:\n    status: in_progress\n",
    ),
];

fn saved(save: impl Fn(&str, &str) -> (String, File)) -> Files {
    CLEAN.iter().map(|(path, text)| save(path, text)).collect()
}

fn with_texts(save: impl Fn(&str) -> String) -> Files {
    saved(|path, text| (path.to_owned(), File::text(save(text))))
}

fn with_paths(save: impl Fn(&str) -> String) -> Files {
    saved(|path, text| (save(path), File::text(text.to_owned())))
}

fn with_file(path: &str, text: &str) -> Files {
    let mut files = with_texts(str::to_owned);
    files.insert(path.to_owned(), File::text(text.to_owned()));
    files
}

#[test]
fn files_as_people_save_them_read_as_clean_ones() {
    let clean = read(with_texts(str::to_owned)).unwrap();
    let (agent, task) = (&clean.package.agents[0], &clean.package.tasks[0]);
    assert_eq!((&*agent.slug, agent.setup.role.as_deref()), ("zoë", Some("cto")));
    assert_eq!(agent.instructions["AGENTS.md"].content, "Grind.\n\nPour.\n");
    assert_eq!((&*task.card.name, task.setup.status), ("2024", Some(IssueStatus::InProgress)));
    assert_eq!((&*task.setup.documents[0].body, clean.warnings.len()), ("Early.\n", 0));

    let utf16 = |text: &str| {
        Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes))
    };
    let spaced =
        |text: &str| if text.starts_with("---") { format!("\n \n{text}") } else { text.to_owned() };
    for (case, files) in [
        ("CRLF", with_texts(|text| text.replace('\n', "\r\n"))),
        ("BOM", with_texts(|text| format!("\u{feff}{text}"))),
        ("two BOMs", with_texts(|text| format!("\u{feff}\u{feff}{text}"))),
        ("UTF-16", saved(|path, text| (path.to_owned(), utf16(text).into()))),
        ("blank lines", with_texts(spaced)),
        (
            "keys",
            with_texts(|text| text.replace("name: Z", "Name: Z").replace("reportsTo", "ReportsTo")),
        ),
        (
            "words",
            with_texts(|text| {
                text.replace("in_progress", "In Progress").replace("  zoë:", "  Zoe\u{308}:")
            }),
        ),
        ("CR", with_texts(|text| text.replace('\n', "\r"))),
        ("spaces", with_texts(|text| text.replace("---\n", "--- \n").replace("cto", "cto  "))),
        ("blank keys", with_texts(|text| text.replace("name: Zoë", "name: Zoë\nskills:\ntitle:"))),
        (
            "blank sections",
            with_file(".bulldog.yaml", "goals:\ncompany:\nagents:\n  zoë:\ntasks: ~\n"),
        ),
        ("NFD paths", with_paths(|path| path.nfd().collect())),
        ("lower case", with_paths(str::to_lowercase)),
        ("title case", with_paths(|path| path.replace("agents/zoë", "Agents/Zoë"))),
        ("wrapped", with_paths(|path| format!("Downloads/café-main/{path}"))),
        ("dot", with_paths(|path| format!("./{path}"))),
        ("yml", with_paths(|path| path.replace(".yaml", ".yml"))),
        ("Finder", with_file("agents/zoë/.DS_Store", "\0")),
        ("zip", with_file("__MACOSX/._COMPANY.md", "\0")),
        ("empty sidecar", with_file(".bulldog.yaml", "# Nothing yet.\n")),
    ] {
        assert_eq!(read(files).as_ref(), Ok(&clean), "{case}");
    }
}

#[test]
fn a_refusal_names_the_file_and_the_cause() {
    let deep = format!("{}x", "a/".repeat(DEPTH_MAX));
    let nested = format!("agents:\n  zoë:\n    metadata: {}{}\n", "[".repeat(99), "]".repeat(99));
    let laughs = (1..12).fold("a0: &a0 [x]\n".to_owned(), |yaml, level| {
        format!("{yaml}a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9))
    });
    for (path, text, cause) in [
        ("../up.md", "", "not a plain path"),
        ("agents/../../up.md", "", "not a plain path"),
        ("/etc/passwd", "", "not a plain path"),
        ("C:/up.md", "", "not a plain path"),
        ("agents\\up.md", "", "backslash"),
        (&deep, "", "20 parts"),
        ("company.md", "", "only in letter case"),
        ("COMPANY.md", "# Café", "needs a `name`"),
        ("COMPANY.md", "---\nname: A\nschema: agentcompanies/v2\n---\n", "reads agentcompanies/v1"),
        ("agents/bo/AGENTS.md", "---\nname: Bo\n", "no closing line"),
        ("agents/bo/AGENTS.md", "---\nname: Bo\ntitle: a: b\n---\n", "line 3"),
        ("skills/foam/SKILL.md", "---\nname: foam\n---\n", "`description`"),
        (".paperclip.yaml", "tasks:\n  open-up:\n    status: soon\n", "tasks.open-up.status"),
        (
            ".paperclip.yaml",
            "tasks:\n  open-up:\n    documents: [{key: a, path: ../a}]",
            "not in the package",
        ),
        (".paperclip.yaml", "agents:\n  bo: {}\n  Bo: {}\n", "bo twice"),
        (".paperclip.yaml", "agents:\n  zoë:\n    role:\u{a0}cto\n", "line 3 has a no-break space"),
        (".bulldog.yaml", "company: {budgets: [{amount: '1,5'}]}", "must be a number"),
        (".bulldog.yaml", "company: {budgets: [{amount: .nan}]}", "amount"),
        (".paperclip.yaml", &nested, "epth"),
        (".paperclip.yaml", &laughs, "limit"),
    ] {
        let message = read(with_file(path, text)).unwrap_err().to_string();
        assert!(message.starts_with(path) && message.contains(cause), "{cause}: {message}");
    }
    let latin =
        saved(|path, text| (path.to_owned(), Vec::from_iter(text.chars().map(|c| c as u8)).into()));
    assert!(read(latin).unwrap_err().to_string().contains("saved as UTF-8"));
    assert!(check_size(FILES_MAX, BYTES_MAX).is_ok() && check_size(1, BYTES_MAX + 1).is_err());
}

#[test]
fn numbers_and_switches_may_be_in_quotes() {
    for (amount, runs, paused) in [("12.5", "3", "yes"), ("'12.5'", "\" 3\"", "\"True\"")] {
        let company = format!("{{budgets: [{{amount: {amount}}}], maxConcurrentRuns: {runs}}}");
        let yaml = format!("company: {company}\nagents:\n  zoë:\n    paused: {paused}\n");
        let Package { company, agents, .. } = read(with_file(BULLDOG_FILE, &yaml)).unwrap().package;
        let CompanyExtra { budgets, max_concurrent_runs, .. } = company.extra;
        assert_eq!((budgets[0].amount, max_concurrent_runs), (12.5, Some(3)));
        assert!(agents[0].extra.paused);
    }
}

#[test]
fn a_documents_key_must_be_a_name_of_its_own() {
    let listed = |key| {
        let document = format!("{{key: '{key}', path: agents/zoë/run.sh}}");
        with_file(PAPERCLIP_FILE, &format!("tasks:\n  open-up:\n    documents: [{document}]\n"))
    };
    let refusal = |files| read(files).unwrap_err().to_string();
    assert!(refusal(with_file("tasks/open-up/documents/a/b.md", "")).contains("\"a/b\" must be"));
    for (key, cause) in [("../../up", "must be up to"), ("plan", "two documents")] {
        let mut files = listed(key);
        files.remove("agents/zoë/AGENTS.md");
        assert!(refusal(files).contains(cause), "{key}");
    }
}

/// Reads the clean package with this file in it, and checks that its export reads the same.
#[track_caller]
fn exported_with(path: &str, text: &str) -> Package {
    let package = read(with_file(path, text)).unwrap().package;
    assert_eq!(read(write(&package).unwrap()).unwrap().package, package);
    package
}

#[test]
fn what_an_export_would_change_is_changed_on_the_way_in() {
    let described = "---\ndescription: \"\\nOne\\r\\nTwo\\0 \"\n---\n";
    let project = exported_with("projects/ /PROJECT.md", described).projects.remove(0);
    assert_eq!(
        (&*project.card.name, project.description.as_deref()),
        ("unnamed", Some("One\nTwo"))
    );

    let long = exported_with(&format!("projects/{}/PROJECT.md", "a ".repeat(101)), "");
    assert_eq!(long.projects[0].slug, ["a"; 100].join("-"));
}

#[test]
fn whatever_is_not_read_is_named() {
    for (path, text, warning) in [
        ("agents/bo/AGENTS.md", "---\nreportTo: zoë\n---\n", "does not read reportto"),
        (".bulldog.yaml", "company:\n  budget: 5\n", "does not read company.budget"),
        (
            ".bulldog.yaml",
            "agents:\n  zoe: {paused: true}\n",
            "no folder goes with these agents: zoe",
        ),
        ("agents/bo/AGENT.md", "", "left out"),
    ] {
        let warnings = read(with_file(path, text)).unwrap().warnings;
        assert!(
            matches!(&warnings[..], [only] if only.starts_with(path) && only.contains(warning)),
            "{warnings:?}"
        );
    }
}

/// Text that YAML, or a search for the front matter's end, could take for something else.
fn tricky() -> impl Strategy<Value = String> {
    let pieces = [
        "\n",
        "\n---\n",
        " ",
        "\t",
        ": ",
        " #",
        "- ",
        "'",
        "\"",
        "\\",
        "null",
        "~",
        "no",
        "1e3",
        "007",
        "*a",
        "&a",
        "{",
        "[",
        "|",
        ">",
        "%",
        "é",
        "🐕",
        "\u{85}",
        "\u{2028}",
        "\u{1b}",
        "word",
        "<<",
        "2026-01-01",
    ];
    prop::collection::vec(prop::sample::select(Vec::from(pieces)), 0..6)
        .prop_map(|all| all.concat())
}

fn package([name, line, prose, value]: [String; 4], bytes: Vec<u8>, executable: bool) -> Package {
    let (name, body) = (format!("{name}."), format!(".{prose}."));
    let agent = |slug: &str| Agent {
        slug: slug.to_owned(),
        card: AgentCard { name: name.clone(), title: Some(line.clone()), ..Default::default() },
        instructions: Files::from([
            ("AGENTS.md".to_owned(), File::text(format!("{body}\n"))),
            ("bin/tool".to_owned(), File { executable, ..bytes.clone().into() }),
        ]),
        setup: AgentSetup {
            metadata: Some(json!({&line: [value, {}, [], null, 1.5]})),
            inputs: Inputs { env: [(line.clone(), Input::plain(&value))].into() },
            ..Default::default()
        },
        extra: AgentExtra { paused: executable, ..Default::default() },
    };
    let task = |slug: &str| Task {
        slug: slug.to_owned(),
        card: TaskCard { name: name.clone(), ..Default::default() },
        description: Some(body.clone()),
        setup: TaskSetup {
            comments: vec![Comment { body: prose.clone(), ..Default::default() }],
            documents: vec![Document {
                key: "plan".to_owned(),
                body: prose.clone(),
                ..Default::default()
            }],
            labels: vec![line.clone(), value.clone()],
            ..Default::default()
        },
        extra: TaskExtra::default(),
    };
    Package {
        company: Company {
            name: name.clone(),
            description: Some(prose.clone()),
            ..Default::default()
        },
        goals: vec![Goal { slug: "no".to_owned(), title: line.clone(), ..Default::default() }],
        agents: ["zoë", "null", "7"].map(agent).into(),
        tasks: ["acm-9", "acm-10"].map(task).into(),
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 128, ..Config::default() })]

    #[test]
    fn whatever_is_read_is_exported_as_it_was(
        seed in prop::sample::select(properties::seeds()),
        throws in prop::collection::vec(any::<usize>(), 0..4),
    ) {
        properties::check_import(&throws.into_iter().fold(seed, |it, dice| properties::twist(&it, dice)));
    }

    #[test]
    fn any_text_survives_being_written_and_read(
        texts in prop::array::uniform4(tricky()),
        bytes in prop::collection::vec(any::<u8>(), 0..9),
        executable: bool,
    ) {
        let package = package(texts, bytes, executable);
        let mut files = write(&package).unwrap();
        files.values_mut().for_each(|file| file.executable = false);
        prop_assert_eq!(read(files), Ok(Reading { package, warnings: Vec::new() }));
    }
}
