//! Literal, case-insensitive search. Stored bytes are scanned first, and only a line that matches is parsed.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::history::{Kind, retell};
use super::{Found, Listed, one_line};
use crate::error::At;
use crate::folder::TRANSCRIPT;
use crate::{LedgerError, SessionRoot};

const MAX_QUERY_BYTES: usize = 1000;
const LEAD_BYTES: usize = 40;

/// A session, with the first place where the text occurs in it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Hit {
    #[serde(flatten)]
    pub session: Listed,
    pub sequence: u64,
    pub kind: Kind,
    pub excerpt: String,
}

struct Query {
    /// The text as a transcript line spells it.
    stored: Regex,
    plain: Regex,
}

impl Query {
    fn new(text: &str) -> Option<Self> {
        let literal = |text: &str| RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build().ok();
        let quoted = Value::from(text).to_string();
        Some(Self { stored: literal(&quoted[1..quoted.len() - 1])?, plain: literal(text)? })
    }

    /// Keys, digests and jeden's own prompts are not what anyone is looking for.
    fn find_in(&self, line: &[u8]) -> Option<(Kind, String)> {
        let told = retell(serde_json::from_slice(line).ok()?);
        told.into_iter().filter(|told| told.kind != Kind::Internal).find_map(|told| {
            let start = self.plain.find(told.text.as_bytes())?.start();
            let from = told.text.floor_char_boundary(start.saturating_sub(LEAD_BYTES));
            Some((told.kind, format!("{}{}", if from > 0 { "…" } else { "" }, one_line(&told.text[from..], 140))))
        })
    }
}

impl SessionRoot {
    /// The sessions whose requests, answers, tool calls, results or verdicts hold a text.
    pub fn search(&self, text: &str, workspace: Option<&Path>) -> Result<Found<Hit>, LedgerError> {
        let fits = !text.trim().is_empty() && text.len() <= MAX_QUERY_BYTES;
        let query = fits.then(|| Query::new(text)).flatten().ok_or(LedgerError::Query { max: MAX_QUERY_BYTES })?;
        self.each(|id| {
            let path = self.path().join(id).join(TRANSCRIPT);
            let mut input = BufReader::with_capacity(1 << 16, File::open(&path).at("open", &path)?);
            let (mut line, mut sequence) = (Vec::new(), 0);
            while input.read_until(b'\n', &mut line).at("read", &path)? > 0 {
                sequence += 1;
                if query.stored.is_match(&line)
                    && let Some((kind, excerpt)) = query.find_in(&line)
                {
                    return Ok(self.listed(id, workspace)?.map(|session| Hit { session, sequence, kind, excerpt }));
                }
                line.clear();
            }
            Ok(None)
        })
    }
}
