//! An issue's changes: whether they pass the checks, and sending them back or merging them.

use bulldog_control::delivery::{self, LineComment};
use bulldog_control::issue::{self, IssueDetail};
use bulldog_control::{RunFilter, run, worktree};
use bulldog_model::delivery::{Job, Landing};
use bulldog_model::{id::IssueId, phrase, remedy::Remedy, worktree::Worktree};

use super::action;
use super::patch::{self, Reading};
use crate::{pages::prelude::*, visit::blocking};

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/issues/{id}/changes", get(show))
        .route("/c/{company}/issues/{id}/review", post(send_back))
        .route("/c/{company}/issues/{id}/merge", post(merge))
}

async fn show(visit: Visit, id: Ref<IssueId>, Params(reading): Params<Reading>) -> Result {
    let tree = match visit.read(move |v| worktree::get(v.q, id.find(v.q)?)).await {
        Err(Failure::Refused(why)) => {
            return visit.page(Section::Issues, |_| Err(why.into())).await;
        }
        found => found?,
    };
    let scene = visit.clone();
    let files = match visit.person.browser.files().diff(tree.issue_id).await {
        Ok(diff) => blocking(move || Ok(patch::files(&scene, &diff, &reading))).await?,
        Err(why @ (bulldog_files::Error::NoDiff(_) | bulldog_files::Error::Unreachable(_))) => {
            ui::empty(&format!("The changes cannot be read: {why}."), html! {})
        }
        Err(fault) => return Err(fault.into()),
    };
    let screen = move |v: &View<'_>| {
        let detail = issue::detail(v.q, tree.issue_id)?;
        let body = html! {
            h1.title { (detail.view.issue.title) }
            (super::tabs(v, &detail, true))
            (verdict(v, &detail, &tree)?)
            #files.stack { (files) }
        };
        Ok(super::framed(v, &detail, body))
    };
    visit.page(Section::Issues, screen).await
}

/// The checks, the next step, and the two things that a reviewer can do.
fn verdict(v: &View<'_>, detail: &IssueDetail, tree: &Worktree) -> control::Result<Markup> {
    let (own, path) = (&detail.view.issue, detail.view.next_path.as_ref());
    let jobs = RunFilter { issue: Some(own.id), jobs: true, ..RunFilter::default() };
    let runs = run::list(v.q, &jobs, Page::first(20))?.items;
    let check = runs.iter().map(|it| &it.run).find(|it| matches!(it.job, Job::Verify | Job::Merge));
    let landing = check.and_then(|it| it.outcome.as_ref()?.landing.as_ref());
    let command = detail.project.as_ref().and_then(|it| it.project.policy.verify_command.as_ref());
    let state = match (command, landing) {
        (None, _) => State::new(Icon::Dash, Tone::Muted, "The project has no checks"),
        (_, Some(Landing::CheckFailed { .. })) => {
            State::new(Icon::Cross, Tone::Danger, "The checks failed")
        }
        _ if tree.verified_commit.is_some()
            && tree.verified_commit == tree.head_commit
            && own.delivery.is_some()
            || tree.merged_commit.is_some() =>
        {
            State::new(Icon::Check, Tone::Ok, "The checks passed")
        }
        _ => State::new(Icon::Clock, Tone::Muted, "Not checked yet"),
    };
    let is_ready = path.is_some_and(|it| {
        it.remedies.iter().any(|it| matches!(it, Remedy::Merge(target) if target.id == own.id))
    });
    let closed = own.status.is_closed().then(|| format!("{} is {}.", own.key, own.status));
    let unready = (!is_ready)
        .then(|| closed.clone().unwrap_or("The work has not been handed in for a merge.".into()));
    let review = v.form(action(v, detail, "review")).stacked().id("review").body(html! {
        (ui::hinted("What should change", "Your comments on lines are sent with it.", html! {
            textarea name="summary" data-draft autofocus {}
        }))
        (ui::submit("Request changes"))
    });
    let base = tree.base.as_deref().unwrap_or("its base");
    let merge = v.form(action(v, detail, "merge")).unless(unready).body(html! {
        // A live update must not vouch for a commit that came after the reader did.
        input #read-commit type="hidden" name="commit" data-keep
            value=(tree.head_commit.as_deref().unwrap_or_default());
        button.filled { "Merge" }
    });
    Ok(html! {
        #next.next.muted {
            .grow {
                p {
                    @match &tree.merged_commit {
                        Some(commit) if closed.is_some() => {
                            "Merged as " code { (phrase::commit(commit)) } "."
                        }
                        _ => (v.sentence(&ui::what_follows(&detail.view))),
                    }
                }
                p.cluster {
                    a href=[check.map(|it| v.links.run(it.id))] { (state) }
                    @if let Some(command) = command { code.muted { (command) } }
                    span.muted.clip { code { (tree.branch) } " for " code { (base) } }
                }
            }
            .cluster {
                @if closed.is_none() { (v.opens(Member, "send-back", "Request changes")) }
                (ui::dialog("send-back", "Request changes", review))
                (merge)
            }
        }
        @if let Some(Landing::CheckFailed { tail, .. }) = landing {
            pre #failed-check { (ui::ansi::coloured(tail)) }
        }
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Review {
    summary: String,
    on: Vec<String>,
    body: Vec<String>,
}

async fn send_back(visit: Visit, id: Ref<IssueId>, Form(review): Form<Review>) -> Result {
    let comment = |(on, body): (String, String)| {
        let (line, path) = on.split_once(':')?;
        let line = line.parse().ok().filter(|line| *line > 0);
        Some(LineComment { path: path.to_owned(), line, body: filled(body)? })
    };
    let lines: Vec<_> = review.on.into_iter().zip(review.body).filter_map(comment).collect();
    if lines.is_empty() && review.summary.trim().is_empty() {
        return Err(Failure::bad("Say what should change, here or on a line."));
    }
    let sent = visit.act(move |cx, links| {
        let view = delivery::request_changes(cx, id.find(cx)?, Some(review.summary), lines)?;
        Ok(Done::saying(ui::what_follows(&view)).to(links.issue(&view.issue.key)))
    });
    sent.await
}

#[derive(Deserialize)]
struct Read {
    commit: String,
}

async fn merge(visit: Visit, id: Ref<IssueId>, Form(read): Form<Read>) -> Result {
    let asked = visit.act(move |cx, links| {
        let view = delivery::merge_as_read(cx, id.find(cx)?, filled(read.commit))?;
        Ok(Done::default().to(links.issue(&view.issue.key)))
    });
    asked.await
}
