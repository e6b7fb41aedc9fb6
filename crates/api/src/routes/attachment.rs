//! Attachments, served so that a browser never runs one.

use axum::body::Bytes;
use axum::extract::multipart::{Multipart, MultipartRejection};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use bulldog_control::{IssueRef, attachment};
use bulldog_model::id::{AttachmentId, CompanyId};
use bulldog_model::{attachment::disposition, refusal::Refusal, text};
use serde::Deserialize;
use utoipa::openapi::{Content, ResponseBuilder};
use utoipa::{IntoParams, IntoResponses, ToSchema};

use super::prelude::*;
use crate::wire::{Acknowledged, Attachment};
use crate::{error::ApiError, intake::BODY_MAX, reply::Documented, warning::Ignored};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_attachments))
        .routes(routes!(upload_attachment))
        .routes(routes!(download_attachment))
        .routes(routes!(delete_attachment))
}

/// List an issue's attachments.
#[utoipa::path(get, path = "/issues/{issue}/attachments", params(PageQuery))]
async fn list_attachments(
    call: Call,
    At(issue): At<IssueRef>,
    Paging(page): Paging,
) -> Answer<List<Attachment>> {
    call.query(issue, move |q, id| attachment::list(q, id, page)).await
}

#[derive(ToSchema)]
struct Upload {
    #[schema(value_type = String, format = Binary)]
    file: Bytes,
    #[schema(ignore)]
    filename: String,
    #[schema(ignore)]
    content_type: String,
}

/// Attach a file to an issue.
#[utoipa::path(
    post,
    path = "/companies/{companyId}/issues/{issue}/attachments",
    request_body(content = inline(Upload), content_type = "multipart/form-data"),
)]
async fn upload_attachment(
    mut call: Call,
    At((company, issue)): At<(CompanyId, IssueRef)>,
    form: Result<Multipart, MultipartRejection>,
) -> Answer<Created<Attachment>> {
    // Nothing reaches the disk for a caller who cannot see the issue.
    let (owner, issue) = call.read(issue, |q, id| Ok((q.company_id(), id))).await?;
    if owner != company {
        return Err(Refusal::NotFound("issue").into());
    }
    let Upload { file, filename, content_type } =
        read_form(form.map_err(bad_form)?, &call.ignored).await?;
    let staged = call.files.stage(file).await?;
    if let Some(idempotency) = &mut call.idempotency {
        // A client picks a new boundary for each try, so the body itself differs.
        idempotency.fingerprint = text::digest(format!("{issue} {} {filename}", staged.sha256));
    }
    call.command(issue, |cx, id| attachment::add(cx, id, staged, filename, content_type)).await
}

async fn read_form(mut form: Multipart, ignored: &Ignored) -> Result<Upload> {
    let mut upload = None;
    while let Some(field) = form.next_field().await.map_err(|error| bad_form(error.body_text()))? {
        if field.name() != Some("file") {
            ignored.note(field.name().unwrap_or("a part with no name"));
            continue;
        }
        let filename =
            field.file_name().filter(|name| !name.is_empty()).unwrap_or("file").to_owned();
        let content_type = field.content_type().unwrap_or(OPAQUE).to_owned();
        let file = field.bytes().await.map_err(|error| bad_form(error.body_text()))?;
        if file.len() > BODY_MAX {
            return Err(ApiError::TooLarge);
        }
        if upload.replace(Upload { file, filename, content_type }).is_some() {
            return Err(bad_form("must be sent once"));
        }
    }
    upload.ok_or_else(|| bad_form("is required"))
}

fn bad_form(problem: impl std::fmt::Display) -> ApiError {
    ApiError::malformed("file", problem)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct DownloadQuery {
    /// `1` or `true` has a browser save the file rather than show it.
    download: Option<String>,
}

/// Read an attachment's bytes.
#[utoipa::path(get, path = "/attachments/{attachmentId}/content", params(DownloadQuery))]
async fn download_attachment(
    call: Call,
    At(id): At<AttachmentId>,
    Query(wanted): Query<DownloadQuery>,
) -> Result<Download> {
    let file = call.read(id, attachment::get).await?;
    Ok(Download {
        bytes: call.files.attachment(id).await?.into(),
        filename: file.filename,
        content_type: file.content_type,
        save: matches!(wanted.download.as_deref(), Some("1" | "true")),
    })
}

/// Delete an attachment.
#[utoipa::path(delete, path = "/attachments/{attachmentId}")]
async fn delete_attachment(call: Call, At(id): At<AttachmentId>) -> Answer<One<Acknowledged>> {
    call.command(id, attachment::delete).await
}

const OPAQUE: &str = "application/octet-stream";

/// Types that cannot hold a script or be loaded as one. Any other is served as [`OPAQUE`].
const PASSIVE: [&str; 13] = [
    "application/json",
    "application/pdf",
    "audio/mpeg",
    "audio/wav",
    "image/gif",
    "image/jpeg",
    "image/png",
    "image/webp",
    "text/csv",
    "text/markdown",
    "text/plain",
    "video/mp4",
    "video/webm",
];

struct Download {
    bytes: Vec<u8>,
    filename: String,
    content_type: String,
    save: bool,
}

impl IntoResponse for Download {
    fn into_response(self) -> Response {
        let claimed = self.content_type.split(';').next().unwrap_or_default().trim();
        let passive = PASSIVE.into_iter().find(|known| known.eq_ignore_ascii_case(claimed));
        let manner = if self.save || passive.is_none() { "attachment" } else { "inline" };
        let headers = [
            (header::CONTENT_TYPE, passive.unwrap_or(OPAQUE)),
            (header::CONTENT_DISPOSITION, &disposition(manner, &self.filename)),
            (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        (headers, self.bytes).into_response()
    }
}

impl IntoResponses for Download {
    fn responses() -> Documented {
        let bytes =
            ResponseBuilder::new().description("The bytes.").content("*/*", Content::default());
        [("200".to_owned(), bytes.into())].into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn served(filename: &str, content_type: &str, name: header::HeaderName) -> String {
        let (filename, content_type) = (filename.to_owned(), content_type.to_owned());
        let response =
            Download { bytes: Vec::new(), filename, content_type, save: false }.into_response();
        response.headers()[name].to_str().unwrap().to_owned()
    }

    #[test]
    fn only_a_passive_file_keeps_its_type() {
        for (claimed, want) in [
            ("Image/PNG", "image/png"),
            ("text/plain; x=1, text/html", "text/plain"),
            ("text/html", OPAQUE),
            ("image/svg+xml", OPAQUE),
            ("text/javascript", OPAQUE),
        ] {
            assert_eq!(served("a", claimed, header::CONTENT_TYPE), want, "{claimed}");
        }
    }

    #[test]
    fn a_name_keeps_its_accents_and_loses_its_folders() {
        assert_eq!(
            served("../é \"x\".html", "text/html", header::CONTENT_DISPOSITION),
            "attachment; filename=\"..__ _x_.html\"; filename*=UTF-8''.._%C3%A9%20%22x%22.html",
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_name_adds_to_the_header(name in r#"(?s)(.|["; \r\n]){0,40}"#) {
            let header = served(&name, "text/plain", header::CONTENT_DISPOSITION);
            prop_assert_eq!((header.matches(';').count(), header.matches('"').count()), (2, 2));
        }
    }
}
