//! E-mail, by SMTP.

use bulldog_control::channel::outbox::{Miss, Parcel};
use bulldog_model::channel::{Access, Encryption, Envelope};
use bulldog_model::notice::Message;
use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::transport::smtp::{self, authentication::Credentials};
use lettre::{Address, AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use reqwest::Url;

use crate::{root_cause, wording::PLAIN};

type Transport = AsyncSmtpTransport<Tokio1Executor>;

const SUBJECT_MAX: usize = 200;
/// The replies to a sign-in that fails, from RFC 4954.
const SIGN_IN_REFUSED: [u16; 6] = [432, 454, 530, 534, 535, 538];

pub async fn send(parcel: &Parcel, base_url: &str) -> Result<(), Miss> {
    let envelope = parcel.envelope.as_ref().ok_or_else(|| Miss::new("it has no recipient"))?;
    let letter = letter(envelope, &parcel.message, base_url)?;
    transport(&parcel.access)?.send(letter).await.map(drop).map_err(miss)
}

fn letter(envelope: &Envelope, message: &Message, base_url: &str) -> Result<lettre::Message, Miss> {
    let address =
        |text: &str| text.parse::<Address>().map_err(|it| Miss::new(format!("{text}: {it}")));
    let from = address(&envelope.from)?;
    let summary = message.notice.as_ref().map_or("", |notice| &notice.summary);
    // It keeps out-of-office replies away (RFC 3834).
    let automatic = HeaderName::new_from_ascii_str("Auto-Submitted");
    let mut letter = lettre::Message::builder()
        .message_id(Some(format!("<{}@{}>", message.id, from.domain())))
        .from(Mailbox::new(Some("Bulldog".to_owned()), from))
        .subject(PLAIN.line(summary, SUBJECT_MAX))
        .raw_header(HeaderValue::new(automatic, "auto-generated".to_owned()))
        .header(ContentType::TEXT_PLAIN);
    for recipient in &envelope.to {
        letter = letter.to(address(recipient)?.into());
    }
    letter.body(PLAIN.text(message, base_url)).map_err(Miss::new)
}

fn transport(access: &Access) -> Result<Transport, Miss> {
    let url = Url::parse(&access.url).map_err(Miss::new)?;
    let encryption = Encryption::of(&url).ok_or_else(|| Miss::new("the URL is not for SMTP"))?;
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let builder = match encryption {
        Encryption::Tls => Transport::relay(host).map_err(miss)?,
        Encryption::StartTls => Transport::starttls_relay(host).map_err(miss)?,
        Encryption::None => Transport::builder_dangerous(host),
    };
    let builder = builder.port(url.port().unwrap_or(encryption.usual_port()));
    Ok(match access.username.clone().zip(access.secret.clone()) {
        Some((user, password)) => builder.credentials(Credentials::new(user, password)).build(),
        None => builder.build(),
    })
}

fn miss(error: smtp::Error) -> Miss {
    Miss::new(match error.status().map(u16::from) {
        // Its words may repeat the password in Base64, where no mask would find it.
        Some(code) if SIGN_IN_REFUSED.contains(&code) => {
            format!("the mail server answered {code}: check the user name, the password and TLS")
        }
        Some(code) => format!("the mail server answered {code}: {}", root_cause(&error)),
        None => format!("cannot talk to the mail server: {}", root_cause(&error)),
    })
}
