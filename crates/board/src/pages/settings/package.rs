//! The company as a package: exporting it as an archive, and importing an archive or a folder.

use axum::extract::{DefaultBodyLimit, Multipart};
use bulldog_control::package::{self, Destination, Import, Options};
use bulldog_model::bundle::Files;
use bulldog_model::{delivery::some_of, text};
use bulldog_package::report::{Kind, Outcome, Report};
use bulldog_package::{BYTES_MAX, Include, is_litter};

use crate::archive::{pack, unpack};
use crate::input::{self, Upload};
use crate::pages::prelude::*;
use crate::{download::download, visit::blocking};

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/settings/package", get(show))
        .route("/c/{company}/export", get(export))
        .route("/c/{company}/import", post(import).layer(DefaultBodyLimit::max(2 * BYTES_MAX)))
}

async fn show(visit: Visit) -> Result {
    let body = |v: &View<'_>| {
        let export = html! {
            .stack {
                p.muted {
                    "Its agents, projects, goals, issues, routines and skills, as files. "
                    "The values of secrets stay behind."
                }
                .cluster { a.button href=(v.links.to("export")) { "Download the package" } }
            }
        };
        let mut places = vec![("here", format!("Into {}", v.company.name))];
        places.extend(
            v.person.account.id.is_operator().then(|| ("new", "As a new company".to_owned())),
        );
        let clashes = [
            ("rename", "Add a second one"),
            ("skip", "Keep ours"),
            ("replace", "Take the package's"),
        ];
        let import = v.form(v.links.to("import")).stacked().needs(Owner).with_file().id("import-form").body(html! {
            p.muted {
                "All of it is imported, or nothing. Agents and routines arrive paused. "
                "Preview it to see what it would run."
            }
            (ui::columns(html! {
                (ui::field("An archive (.tar.gz)", html! { input type="file" name="archive"; }))
                (ui::field("Or a folder", html! { input type="file" name="folder" webkitdirectory; }))
            }))
            (ui::columns(html! {
                (ui::field("Where", ui::select("into", "", places)))
                (ui::field("When a name is taken", ui::select("collision", "", clashes)))
            }))
            .cluster { button.filled name="preview" value="true" { "Preview" } button { "Import" } }
        });
        Ok(html! { (ui::part("export", "Export", export)) (ui::part("import", "Import", import)) })
    };
    super::tab(&visit, "/package", body).await
}

async fn export(visit: Visit) -> Result {
    let files = visit.read(|v| package::export(v.q, Include::ALL)).await?.files;
    let (name, moment) =
        (bulldog_package::slug(&visit.company.name), visit.now.millis().unsigned_abs() / 1_000);
    blocking(move || Ok(download(&format!("{name}.tar.gz"), pack(&name, &files, moment)?))).await
}

fn files_in(uploads: Vec<Upload>) -> Result<Files> {
    let mut sent = uploads.into_iter().filter(|it| !it.name.is_empty()).peekable();
    match sent.peek() {
        None => Err(Failure::bad("Choose an archive or a folder.")),
        Some(first) if first.field == "archive" => unpack(&first.bytes),
        Some(_) => Ok(sent
            .filter(|it| !it.name.split('/').any(is_litter))
            .map(|it| (it.name, it.bytes.to_vec().into()))
            .collect()),
    }
}

async fn import(visit: Visit, form: Multipart) -> Result {
    if !visit.may(Owner) {
        return Err(Failure::bad("Only an owner may import a package."));
    }
    let uploads = input::uploads(form, BYTES_MAX).await?;
    let field = |name: &str| {
        uploads
            .iter()
            .find(|it| it.field == name)
            .map(|it| String::from_utf8_lossy(&it.bytes).into_owned())
    };
    let is_preview = field("preview").is_some();
    let collision = word("collision", &field("collision").unwrap_or_default())?.unwrap_or_default();
    let destination = match field("into").as_deref() {
        Some("new") => Destination::New { name: None },
        _ => Destination::Existing(visit.company.id),
    };
    let reading = blocking(|| Ok(bulldog_package::read(files_in(uploads)?)?)).await?;
    let order =
        Import { reading, destination, options: Options { collision, ..Options::default() } };
    let (control, credential) = (visit.control(), visit.person.credential.clone());
    let (title, report) = match is_preview {
        true => (
            "This would be imported. Nothing was stored.",
            package::preview(control, credential, order).await?,
        ),
        false => {
            ("It is imported.", package::import(control, credential, None, order).await?.value)
        }
    };
    Ok(visit.person.browser.report(
        "The import",
        !is_preview,
        html! { p { strong { (title) } } (told(&report)) },
    ))
}

fn told(report: &Report) -> Markup {
    let mut groups = std::collections::BTreeMap::<(Outcome, Kind), Vec<String>>::new();
    for it in &report.records {
        groups.entry((it.outcome, it.kind)).or_default().push(text::gist(&it.name, 60));
    }
    let exposures = report
        .exposures
        .iter()
        .map(|it| format!("{} {}, {}: {}", it.kind, it.slug, it.setting, it.value));
    let missing = report.missing.iter().map(|it| format!("{} {}: {}", it.kind, it.slug, it.key));
    let list = |heading: &str, lines: Vec<String>| {
        html! {
            @if !lines.is_empty() {
                h3 { (heading) }
                pre { (lines.iter().map(|it| it.replace('\n', "\\n")).collect::<Vec<_>>().join("\n")) }
            }
        }
    };
    html! {
        dl.facts {
            @for ((outcome, kind), names) in &groups {
                dt { (ui::spoken(outcome)) ": " (text::count(names.len() as u64, &kind.to_string())) }
                dd { (some_of(names)) }
            }
        }
        (list("What the server will run, read, call or spend", exposures.collect()))
        (list("Values that must be set again", missing.collect()))
        (list("Left out or changed", report.warnings.clone()))
    }
}
