//! Asking at a terminal, or else reading a line of stdin. A password is never an argument, which
//! other users could read.

use std::io::{self, BufRead, IsTerminal, Read};

use bulldog_model::person::{self, PASSWORD_MAX};

use crate::error::{Error, Explain, Result};

const PIPE_IT: &str = "type it at a terminal, or pipe it in, one password to a line";

/// The value of a flag, which a person at a terminal is asked for if it was left out.
pub fn or_ask(given: Option<String>, question: &str, flag: &str) -> Result<String> {
    let hint = format!("give it with `{flag}`");
    match given {
        Some(value) => Ok(value),
        None if io::stdin().is_terminal() => {
            anstream::eprint!("{question}: ");
            line(&hint)
        }
        None => Err(Error::new(format!("{} is needed", question.to_lowercase()), hint)),
    }
}

pub fn password(question: &str) -> Result<String> {
    let typed = if io::stdin().is_terminal() {
        rpassword::prompt_password(format!("{question}: ")).explain("cannot read it", PIPE_IT)?
    } else {
        line(PIPE_IT)?
    };
    if typed.is_empty() {
        return Err(Error::new(format!("no {} was given", question.to_lowercase()), PIPE_IT));
    }
    Ok(typed)
}

pub fn new_password() -> Result<String> {
    let typed = password("New password")?;
    person::check_password(&typed).explain("nothing was changed", "a few words make a good one")?;
    if io::stdin().is_terminal() && password("Repetition")? != typed {
        return Err(Error::new("the two passwords differ", "run the command again"));
    }
    Ok(typed)
}

fn line(hint: &str) -> Result<String> {
    let (mut line, most) = (String::new(), 2 * PASSWORD_MAX * char::MAX_LEN_UTF8);
    io::stdin().lock().take(most as u64).read_line(&mut line).explain("cannot read stdin", hint)?;
    Ok(line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}
