//! What Tab offers: commands, their verbs, the keys of settings, and paths in the workspace, bare or as `@path`.

use jeden_config::Sources;
use jeden_turns::mentions;
use reedline::{Completer, CompletionResult, Span, Suggestion};

use super::console::{Console, commands};
use super::paths;

pub struct Words(Sources);

/// The name, arguments and purpose of the command that a line begins with.
pub fn usage_of(line: &str) -> Option<[&'static str; 3]> {
    let first = line.split(char::is_whitespace).next()?;
    commands().into_iter().find(|[name, ..]| *name == first)
}

impl Words {
    pub fn new(console: &Console) -> Self {
        Self(console.home.sources(&console.workspace))
    }

    fn candidates(&self, before: &str, word: &str) -> Vec<(String, &'static str)> {
        match (&before.split_whitespace().collect::<Vec<_>>()[..], usage_of(before)) {
            ([], _) if word.is_empty() || word.starts_with('/') => {
                commands().into_iter().map(|[name, _, about]| (name.to_owned(), about)).collect()
            }
            (["/settings", _], _) => {
                let entries = self.0.load().unwrap_or_default().list();
                entries.into_iter().map(|entry| (entry.key, entry.description)).collect()
            }
            (["/attach"] | ["/setup", "workspace"] | ["/ask" | "/plan", ..], _) | (_, None) => {
                paths::beginning_with(word, &self.0.workspace).into_iter().map(|path| (path, "")).collect()
            }
            ([_], Some([_, arguments, _])) => {
                let is_verb =
                    |word: &&str| word.starts_with(|letter: char| letter.is_ascii_lowercase() || letter == '-');
                arguments.split([' ', '|', '[', ']']).filter(is_verb).map(|verb| (verb.to_owned(), "")).collect()
            }
            _ => Vec::new(),
        }
    }

    /// If no path begins so, any that holds those letters.
    fn mentions(&self, start: &str) -> Vec<(String, &'static str)> {
        let mut found = paths::beginning_with(start, &self.0.workspace);
        if found.is_empty() {
            found = paths::holding(start, &self.0.workspace);
        }
        found.iter().map(|path| (mentions::written(path), "")).collect()
    }
}

impl Completer for Words {
    fn complete(&mut self, line: &str, cursor: usize) -> CompletionResult {
        let typed = line.get(..cursor).unwrap_or(line);
        let open_quote = typed.rfind("@\"").filter(|at| !typed[at + 2..].contains('"'));
        let (before, word) =
            typed.split_at(open_quote.or(typed.rfind([' ', '\n']).map(|space| space + 1)).unwrap_or(0));
        let fitting = match word.strip_prefix('@') {
            Some(start) => self.mentions(start.trim_start_matches('"')),
            None => self.candidates(before, word).into_iter().filter(|(value, _)| value.starts_with(word)).collect(),
        };
        let suggestions = fitting.into_iter().map(|(value, about)| Suggestion {
            append_whitespace: !value.ends_with('/'),
            description: (!about.is_empty()).then(|| about.to_owned()),
            span: Span::new(before.len(), typed.len()),
            value,
            ..Suggestion::default()
        });
        CompletionResult::fresh(suggestions.collect::<Vec<_>>())
    }
}
