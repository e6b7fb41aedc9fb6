//! Argon2, kept off the store's threads, outside every transaction, and within bounds.

use std::sync::Arc;
use std::time::Duration;

use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash};
use bulldog_model::person::{self, GUESS_WINDOW, GUESSES_MAX, User};
use bulldog_model::{refusal::Refusal, text};
use bulldog_store::Tx;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{Control, Credential, Result};

/// Each takes a core and 19 MiB.
const AT_ONCE: usize = 2;
const WAITING_MAX: usize = 64;

pub(crate) struct Hasher {
    queue: Semaphore,
    workers: Arc<Semaphore>,
}

impl Default for Hasher {
    fn default() -> Self {
        Self { queue: Semaphore::new(WAITING_MAX), workers: Arc::new(Semaphore::new(AT_ONCE)) }
    }
}

impl Hasher {
    fn line_up(&self) -> Result<SemaphorePermit<'_>, Refusal> {
        self.queue.try_acquire().map_err(|_| Refusal::TooManyAttempts(Duration::from_secs(1)))
    }

    async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        // The work holds the permit, since it goes on when its request is dropped.
        let permit = Arc::clone(&self.workers).acquire_owned().await.map_err(closed)?;
        let done = tokio::task::spawn_blocking(move || (work(), permit)).await;
        Ok(done.map_err(closed)?.0)
    }
}

fn closed(_: impl Sized) -> bulldog_store::Error {
    bulldog_store::Error::Closed
}

/// Checks a new password, and gives what is stored of it.
pub(super) async fn hash(control: &Control, password: String) -> Result<String> {
    person::check_password(&password)?;
    let (hasher, salt) = (&control.shared().hasher, control.shared().world.random());
    let _place = hasher.line_up()?;
    let hashed = hasher.run(move || salted(&password, &salt)).await?;
    Ok(hashed.map_err(|cause| Refusal::invalid("password", cause.to_string()))?.to_string())
}

fn salted(password: &str, salt: &[u8]) -> argon2::password_hash::Result<PasswordHash> {
    Argon2::default().hash_password_with_salt(password.as_bytes(), salt)
}

/// The account as it was when its password was found right.
pub(super) struct Proof(User);

/// An address with no account gets the same answers, after the same work, as a wrong password.
pub(super) async fn prove(control: &Control, email: String, password: String) -> Result<Proof> {
    let hasher = &control.shared().hasher;
    let _place = hasher.line_up()?;
    // Counted first, so that guesses that are sent together cannot pass the limit.
    let counted = control.write(Credential::System, move |it| {
        it.tx.lock_registry()?;
        let (tries, until) =
            it.tx.count_guess(&text::digest(&email), it.now, it.now + GUESS_WINDOW)?;
        if tries > GUESSES_MAX {
            return Err(Refusal::TooManyAttempts(until.since(it.now)).into());
        }
        Ok(it.tx.user_with_address(&email)?)
    });
    let user = counted.await?;
    let stored = user.as_ref().and_then(|it| PasswordHash::new(it.password_hash.as_ref()?).ok());
    let is_right = hasher.run(move || match stored {
        Some(stored) => Argon2::default().verify_password(password.as_bytes(), &stored).is_ok(),
        None => {
            let _ = std::hint::black_box(salted(&password, &[0; 24]));
            false
        }
    });
    let is_right = is_right.await?;
    Ok(Proof(user.filter(|_| is_right).ok_or(Refusal::WrongPassword)?))
}

impl Proof {
    /// The account, unless its password has changed meanwhile. The registry must be locked.
    pub fn redeem(self, tx: &Tx) -> Result<User> {
        let user = super::user(tx, &self.0.id)?;
        if user.password_hash != self.0.password_hash {
            return Err(Refusal::WrongPassword.into());
        }
        forgive(tx, &user)?;
        Ok(user)
    }
}

pub(super) fn forgive(tx: &Tx, user: &User) -> Result<()> {
    Ok(user.email.iter().try_for_each(|email| tx.forget_guesses(&text::digest(email)))?)
}
