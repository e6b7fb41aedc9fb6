//! What a page is drawn with: who is looking, at which company, and when.

use std::ops::Deref;

use bulldog_control::{Control, Query};
use bulldog_model::{company::Company, person::MemberRole, time::Timestamp};
use jiff::tz::TimeZone;
use url::form_urlencoded;
use uuid::Uuid;

use crate::{links::Links, visit::Person};

pub struct Scene {
    pub person: Person,
    pub company: Company,
    pub role: MemberRole,
    pub links: Links,
    pub now: Timestamp,
    pub zone: TimeZone,
    /// Tells this page's forms from those of any other.
    pub once: Uuid,
}

impl Scene {
    pub fn new(person: Person, prefix: &str) -> Option<Self> {
        let mut companies = person.account.companies.iter();
        let (company, role) =
            companies.find(|(it, _)| it.issue_prefix.eq_ignore_ascii_case(prefix))?.clone();
        Some(Self {
            links: Links::new(&company.issue_prefix),
            now: person.browser.control().now(),
            zone: person.browser.zone(),
            once: Uuid::new_v4(),
            person,
            company,
            role,
        })
    }

    pub fn control(&self) -> &Control {
        self.person.browser.control()
    }

    pub fn may(&self, role: MemberRole) -> bool {
        self.role >= role
    }

    /// This page's address with some of its query changed. An empty value takes a name out, and
    /// any change goes back to the first rows.
    pub fn with(&self, changes: &[(&str, &str)]) -> String {
        let uri = &self.person.browser.uri;
        let changed = |name: &str| name == "offset" || changes.iter().any(|(it, _)| *it == name);
        let present = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(present.filter(|(name, value)| !changed(name) && !value.is_empty()))
            .extend_pairs(changes.iter().filter(|(_, value)| !value.is_empty()))
            .finish();
        if query.is_empty() { uri.path().to_owned() } else { format!("{}?{query}", uri.path()) }
    }
}

/// A scene, with one snapshot of the company to read from.
pub struct View<'a> {
    pub q: &'a Query<'a>,
    pub scene: &'a Scene,
}

impl Deref for View<'_> {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        self.scene
    }
}
