//! People, their accounts and their invitations.

use bulldog_control::people::{self, account, invitation, token::Minted};
use bulldog_model::id::{CompanyId, InvitationId, KeyId, UserId};
use bulldog_model::person::{self, Door, MemberRole, UserToken};
use bulldog_model::time::Timestamp;

objects! {
    pub struct Person {
        pub id: UserId,
        pub name: String,
        /// Agents are not shown it.
        pub email: Option<String>,
        pub role: MemberRole,
        pub is_operator: bool,
        pub joined_at: Timestamp,
    }

    pub struct RoleChange {
        pub role: MemberRole,
    }

    pub struct Account {
        pub id: UserId,
        pub name: String,
        pub email: Option<String>,
        pub is_operator: bool,
        pub has_password: bool,
        pub companies: Vec<AccountCompany>,
    }

    pub struct AccountCompany {
        pub id: CompanyId,
        pub name: String,
        pub role: MemberRole,
    }

    pub struct PasswordChange {
        pub password: String,
        /// Needed if there is one, unless the request is made with the board token.
        pub current_password: Option<String>,
    }

    pub struct PersonalToken {
        pub id: KeyId,
        pub name: Option<String>,
        pub created_at: Timestamp,
        /// Only in the reply that creates it.
        pub token: Option<String>,
    }

    pub struct NewPersonalToken {
        pub name: String,
    }

    pub struct SignIn {
        pub email: String,
        pub password: String,
    }

    pub struct SignedIn {
        pub user_id: UserId,
        /// A bearer token.
        pub token: String,
        pub expires_at: Option<Timestamp>,
    }

    pub struct OneTimeLink {
        pub link: String,
        pub expires_at: Option<Timestamp>,
    }

    pub struct LinkToken {
        /// The last part of the link.
        pub token: String,
    }

    pub struct RecoveryRequest {
        pub email: String,
    }

    pub struct PasswordReset {
        /// The last part of the link.
        pub token: String,
        pub password: String,
    }

    pub struct Invitation {
        pub id: InvitationId,
        pub email: String,
        pub role: MemberRole,
        pub invited_by_user_id: UserId,
        pub created_at: Timestamp,
        pub expires_at: Timestamp,
        /// Only in the reply that creates it.
        pub link: Option<String>,
    }

    pub struct NewInvitation {
        pub email: String,
        /// `member`, if it is left out.
        pub role: Option<MemberRole>,
    }

    pub struct InvitationOffer {
        pub company_id: CompanyId,
        pub company_name: String,
        pub invited_by_name: String,
        pub email: String,
        pub role: MemberRole,
        /// If so, joining takes that account's present password, and no name.
        pub has_account: bool,
        pub expires_at: Timestamp,
    }

    pub struct Joining {
        /// The last part of the link.
        pub token: String,
        pub name: Option<String>,
        pub password: String,
    }

    pub struct LastLook {
        /// The number of an event. It is 0 for one who has never looked.
        pub seq: u64,
    }
}

requests! {
    pub struct AccountPatch {
        pub name: Option<String>,
        /// For the operator only.
        pub email: Option<String>,
    }
}

impl From<people::Member> for Person {
    fn from(people::Member { id, name, email, role, since }: people::Member) -> Self {
        Self { is_operator: id.is_operator(), id, name, email, role, joined_at: since }
    }
}

impl From<account::Account> for Account {
    fn from(
        account::Account { id, name, email, has_password, companies }: account::Account,
    ) -> Self {
        let companies = companies.into_iter().map(|(it, role)| AccountCompany {
            id: it.id,
            name: it.name,
            role,
        });
        let (is_operator, companies) = (id.is_operator(), companies.collect());
        Self { id, name, email, is_operator, has_password, companies }
    }
}

impl From<AccountPatch> for account::AccountChange {
    fn from(AccountPatch { name, email }: AccountPatch) -> Self {
        Self { name, email }
    }
}

impl From<UserToken> for PersonalToken {
    fn from(UserToken { id, name, created_at, .. }: UserToken) -> Self {
        Self { id, name, created_at, token: None }
    }
}

impl From<Minted> for SignedIn {
    fn from(Minted { token, record }: Minted) -> Self {
        Self { user_id: record.user_id, token, expires_at: record.expires_at }
    }
}

impl OneTimeLink {
    pub(crate) fn new(door: Door, server: &str, Minted { token, record }: Minted) -> Self {
        Self { link: door.link(server, &token), expires_at: record.expires_at }
    }
}

impl From<person::Invitation> for Invitation {
    fn from(invitation: person::Invitation) -> Self {
        let person::Invitation { id, email, role, invited_by, created_at, expires_at, .. } =
            invitation;
        Self { id, email, role, invited_by_user_id: invited_by, created_at, expires_at, link: None }
    }
}

impl From<invitation::Offer> for InvitationOffer {
    fn from(offer: invitation::Offer) -> Self {
        Self {
            company_id: offer.company_id,
            company_name: offer.company_name,
            invited_by_name: offer.inviter_name,
            email: offer.email,
            role: offer.role,
            has_account: offer.has_account,
            expires_at: offer.expires_at,
        }
    }
}
