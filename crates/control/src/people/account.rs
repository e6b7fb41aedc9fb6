//! The caller's own account.

use bulldog_model::person::{self, MemberRole, TokenPurpose, User};
use bulldog_model::{company::Company, id::UserId, refusal::Refusal};

use super::{password, token, user};
use crate::{Control, Credential, Instance, Page, Result, access, company, set_checked};

const DEED: &str = "have an account";

#[derive(Clone, Debug)]
pub struct Account {
    pub id: UserId,
    pub name: String,
    pub email: Option<String>,
    pub has_password: bool,
    /// Oldest first.
    pub companies: Vec<(Company, MemberRole)>,
}

#[derive(Clone, Debug, Default)]
pub struct AccountChange {
    pub name: Option<String>,
    /// Nothing proves that an address is the caller's, so only the operator chooses their own.
    pub email: Option<String>,
}

pub fn get(instance: &Instance<'_>) -> Result<Account> {
    let User { id, name, email, password_hash } = own(instance)?;
    let mut companies = Vec::new();
    for company in company::of(instance, &id, Page::ALL)?.items {
        companies.extend(access::role(instance.tx, company.id, &id)?.map(|role| (company, role)));
    }
    Ok(Account { id, name, email, has_password: password_hash.is_some(), companies })
}

pub fn update(instance: &Instance<'_>, change: AccountChange) -> Result<Account> {
    let mut user = own(instance)?;
    set_checked(&mut user.name, change.name, |name| person::name(&name))?;
    let email = change.email.as_deref().map(person::address).transpose()?;
    if let Some(email) = email.filter(|new| user.email.as_ref() != Some(new)) {
        instance.require_operator("change their own address")?;
        if instance.tx.user_with_address(&email)?.is_some() {
            return Err(Refusal::NameTaken(email).into());
        }
        user.email = Some(email);
    }
    instance.tx.update(&user)?;
    get(instance)
}

/// Ends the account's other sessions. The board token needs no `current` password.
pub async fn set_password(
    control: &Control,
    credential: Credential,
    current: Option<String>,
    new: String,
) -> Result<()> {
    let read = |it: &Instance<'_>| Ok((own(it)?, it.caller.token.is_some()));
    let (before, by_own_token) = control.instance_query(credential.clone(), read).await?;
    let no_address = || Refusal::broken("password", "needs an account with an e-mail address");
    let email = before.email.ok_or_else(no_address)?;
    let mut proof = None;
    if by_own_token && before.password_hash.is_some() {
        let current = current.ok_or(Refusal::invalid("current_password", "is required"))?;
        proof = Some(password::prove(control, email, current).await?);
    }
    let password_hash = Some(password::hash(control, new).await?);
    let store = move |it: &Instance<'_>| {
        use TokenPurpose::{Recovery, Session, SignIn};
        let user = proof.map_or_else(|| own(it), |proof| proof.redeem(it.tx))?;
        token::revoke_all(it, &user.id, &[Session, SignIn, Recovery])?;
        password::forgive(it.tx, &user)?;
        Ok(it.tx.update(&User { password_hash, ..user })?)
    };
    control.register(credential, store).await
}

fn own(instance: &Instance<'_>) -> Result<User> {
    user(instance.tx, &instance.require_person(DEED)?)
}
