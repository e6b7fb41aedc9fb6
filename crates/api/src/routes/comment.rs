//! Comments.

use bulldog_control::{IssueRef, comment};
use bulldog_model::id::CommentId;
use serde::Deserialize;
use utoipa::IntoParams;

use super::prelude::*;
use crate::wire::{Comment, Direction, NewComment};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_comments, add_comment)).routes(routes!(get_comment))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct CommentQuery {
    /// Newest first unless this is `asc`.
    #[param(inline)]
    order: Option<Direction>,
    /// Goes on from this comment, in that order.
    after: Option<CommentId>,
    /// Another name for `after`.
    after_comment_id: Option<CommentId>,
}

/// List an issue's comments.
#[utoipa::path(get, path = "/issues/{issue}/comments", params(CommentQuery, PageQuery))]
async fn list_comments(
    call: Call,
    At(issue): At<IssueRef>,
    Query(from): Query<CommentQuery>,
    Paging(page): Paging,
) -> Answer<List<Comment>> {
    let newest_first = from.order != Some(Direction::Asc);
    let after = from.after.or(from.after_comment_id);
    call.query(issue, move |q, id| {
        comment::list(q, id, newest_first, after, page)?.try_map(|it| Comment::new(q, it))
    })
    .await
}

/// Comment on an issue, which wakes its assignee and whoever is mentioned.
#[utoipa::path(post, path = "/issues/{issue}/comments")]
async fn add_comment(
    call: Call,
    At(issue): At<IssueRef>,
    Json(new): Json<NewComment>,
) -> Answer<Created<Comment>> {
    call.command(issue, |cx, id| {
        comment::add(cx, id, new.into()).and_then(|it| Comment::new(cx, it.value))
    })
    .await
}

/// Read a comment.
#[utoipa::path(get, path = "/issues/{issue}/comments/{commentId}")]
async fn get_comment(
    call: Call,
    At((issue, id)): At<(IssueRef, CommentId)>,
) -> Answer<One<Comment>> {
    call.query(issue, move |q, issue| Comment::new(q, comment::get(q, issue, id)?)).await
}
