//! People who join a company by invitation.

use serde_json::json;

use super::{Api, Company, Record, World};

pub const PASSWORD: &str = "four made-up words";

pub struct Person {
    pub id: String,
    /// Their place in the company's API.
    pub path: String,
    /// It has their session's token.
    pub api: Api,
}

impl World {
    /// Their address is `NAME@example.test`.
    #[track_caller]
    pub fn admit(&self, company: &Company, name: &str, role: &str) -> Person {
        let invitation = json!({"email": format!("{name}@example.test"), "role": role});
        let link = company.post("/invitations", invitation)["link"].take();
        let joining =
            json!({"token": link.text().rsplit('/').next(), "name": name, "password": PASSWORD});
        let session = self.anonymous().post("/auth/join", joining);
        let id = session["userId"].text().to_owned();
        let api = self.anonymous().with_token(session["token"].text());
        Person { path: format!("{}/people/{id}", company.path), id, api }
    }
}
