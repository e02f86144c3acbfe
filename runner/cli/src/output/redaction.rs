//! `--redact`, for the commands that print what a session recorded.

use std::io::{self, IsTerminal};

use clap::Args;
use jeden_home::Home;
use jeden_ledger::Session;
use jeden_ledger::browse;
use jeden_secrets::Redactor;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{CliError, Result};

#[derive(Debug, Clone, Copy, Default, Args)]
pub struct RedactFlags {
    /// Replace known secrets with [REDACTED] [default: if the output is a terminal]
    #[arg(long, overrides_with = "no_redact")]
    redact: bool,
    /// Print secrets even to a terminal
    #[arg(long)]
    no_redact: bool,
}

/// Text is redacted before it is cut or escaped, which could leave a secret unrecognised.
#[derive(Default)]
pub struct Redaction(pub Redactor);

impl RedactFlags {
    pub fn is_on(self) -> bool {
        self.redact || !self.no_redact && io::stdout().is_terminal()
    }

    /// For output that goes to a file.
    pub fn only_if_asked(self) -> Self {
        Self { no_redact: !self.redact, ..self }
    }

    pub fn of(self, home: &Home, session: &Session) -> Redaction {
        Redaction(if self.is_on() { home.redactor_for(session) } else { Redactor::default() })
    }
}

impl Redaction {
    pub fn text(&self, text: &str) -> String {
        self.0.redact(text).into_owned()
    }

    /// Every text in a value.
    pub fn all<T: Serialize + DeserializeOwned>(&self, value: T) -> Result<T> {
        if self.0.is_empty() {
            return Ok(value);
        }
        browse::rewritten(&value, &|text| self.text(text)).map_err(|_| {
            CliError::Failed(
                "a secret is also one of jeden's own words, so this cannot be redacted; add --no-redact".into(),
            )
        })
    }
}
