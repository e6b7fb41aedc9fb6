//! What an issue has produced or been given: documents, attachments, and links such as pull requests.

use axum::extract::{DefaultBodyLimit, Multipart};
use bulldog_control::{attachment, issue::IssueDetail};
use bulldog_model::attachment::BYTES_MAX;
use bulldog_model::id::{AttachmentId, IssueId};

use crate::pages::prelude::*;
use crate::{download::download, input};

/// Room for the form around a file.
const WRAPPING: usize = 64 << 10;

pub fn routes() -> Routes {
    let upload = post(attach).layer(DefaultBodyLimit::max(BYTES_MAX + WRAPPING));
    Routes::new()
        .route("/c/{company}/issues/{id}/files", upload)
        .route("/c/{company}/issues/{id}/document", get(document))
        .route("/c/{company}/files/{id}", get(fetch).post(remove))
}

pub fn section(v: &View<'_>, detail: &IssueDetail) -> control::Result<Markup> {
    let attached = attachment::list(v.q, detail.view.issue.id, Page::first(100))?.items;
    if attached.is_empty() && detail.documents.is_empty() && detail.work_products.is_empty() {
        return Ok(html! {});
    }
    let is_web = |url: &&String| url.starts_with("https://") || url.starts_with("http://");
    let body = html! {
        ul.rows {
            @for it in &detail.work_products {
                li.row id={ "product-" (it.id) } {
                    a.grow.clip href=[it.url.as_ref().filter(is_web)] rel="noopener noreferrer" {
                        (it.title)
                    }
                    span.muted { (ui::spoken(it.kind)) } span.tag { (ui::spoken(it.status)) }
                }
            }
            @for it in &detail.documents {
                li.row id={ "document-" (it.document.id) } {
                    a.grow.clip href={ (super::action(v, detail, "document?key=")) (it.document.key) } {
                        (it.latest.title.as_ref().unwrap_or(&it.document.key))
                    }
                    span.muted { "Document, version " (it.latest.number) }
                }
            }
            @for it in &attached {
                @let address = v.links.to(format_args!("files/{}", it.id));
                li.row id={ "file-" (it.id) } {
                    a.grow.clip href=(address) { (it.filename) }
                    span.muted { (it.byte_size.div_ceil(1_000)) " kB" }
                    (v.form(address).confirm(&format!("remove-{}", it.id), "Remove", html! {
                        (it.filename) " is deleted for good."
                    }))
                }
            }
        }
    };
    Ok(ui::part("files", "Files and links", body))
}

pub fn attach_button(v: &Scene, detail: &IssueDetail) -> Markup {
    let form = v.form(super::action(v, detail, "files")).stacked().with_file().body(html! {
        (ui::hinted("File", format!("At most {} MB.", BYTES_MAX >> 20), html! {
            input type="file" name="file" required;
        }))
        (ui::submit("Attach"))
    });
    v.opener(Member, "attach", "Attach a file", form)
}

#[derive(Deserialize)]
struct Named {
    key: String,
}

async fn document(visit: Visit, id: Ref<IssueId>, Params(named): Params<Named>) -> Result {
    let screen = move |v: &View<'_>| {
        let own = control::issue::get(v.q, id.find(v.q)?)?.issue;
        let latest = control::document::get(v.q, own.id, &named.key)?.latest;
        let author = control::comment::author_name(v.q, &latest.author)?;
        let body = html! {
            p.muted { "Version " (latest.number) ", by " (author) ", " (v.ago(latest.created_at)) }
            (v.markdown(&latest.body))
        };
        Ok(Screen::new(latest.title.unwrap_or(named.key), body)
            .under(&own.key, v.links.issue(&own.key)))
    };
    visit.page(Section::Issues, screen).await
}

async fn attach(visit: Visit, id: Ref<IssueId>, form: Multipart) -> Result {
    let id = visit.read(move |v| id.find(v.q)).await?;
    let file = input::uploads(form, BYTES_MAX).await?.into_iter().find(|it| !it.name.is_empty());
    let input::Upload { name, kind, bytes, .. } = file.ok_or(Failure::bad("Choose a file."))?;
    if bytes.len() > BYTES_MAX {
        return Err(input::too_large(BYTES_MAX));
    }
    let staged = visit.person.browser.files().stage(bytes).await?;
    visit
        .act(move |cx, _| attachment::add(cx, id, staged, name, kind).map(|_| Done::default()))
        .await
}

async fn fetch(visit: Visit, id: Ref<AttachmentId>) -> Result {
    let file = visit.read(move |v| attachment::get(v.q, id.find(v.q)?)).await?;
    let bytes = visit.person.browser.files().attachment(file.id).await?;
    Ok(download(&file.filename, bytes))
}

async fn remove(visit: Visit, id: Ref<AttachmentId>) -> Result {
    visit.act(move |cx, _| attachment::delete(cx, id.find(cx)?).map(|()| Done::default())).await
}
