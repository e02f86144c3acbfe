//! What Tab offers: commands, their verbs, the keys of settings, and paths in the workspace.

use std::fs;

use jeden_config::Sources;
use reedline::{Completer, CompletionResult, Span, Suggestion};

use super::console::{Console, commands};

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
            (["/attach"] | ["/setup", "workspace"], _) | (_, None) => self.paths(word),
            ([_], Some([_, arguments, _])) => {
                let is_verb = |word: &&str| word.starts_with(|letter: char| letter.is_ascii_lowercase());
                arguments.split([' ', '|', '[', ']']).filter(is_verb).map(|verb| (verb.to_owned(), "")).collect()
            }
            _ => Vec::new(),
        }
    }

    fn paths(&self, word: &str) -> Vec<(String, &'static str)> {
        let (folder, start) = word.split_at(word.rfind('/').map_or(0, |slash| slash + 1));
        let entries = fs::read_dir(self.0.workspace.join(folder)).into_iter().flatten().flatten();
        let paths = entries.filter_map(|entry| {
            let name = entry.file_name().into_string().ok().filter(|name| !name.contains(char::is_control))?;
            let slash = if entry.path().is_dir() { "/" } else { "" };
            (!name.starts_with('.') || start.starts_with('.')).then(|| (format!("{folder}{name}{slash}"), ""))
        });
        let mut paths: Vec<_> = paths.collect();
        paths.sort_unstable();
        paths
    }
}

impl Completer for Words {
    fn complete(&mut self, line: &str, cursor: usize) -> CompletionResult {
        let typed = line.get(..cursor).unwrap_or(line);
        let (before, word) = typed.split_at(typed.rfind([' ', '\n']).map_or(0, |space| space + 1));
        let fitting = self.candidates(before, word).into_iter().filter(|(value, _)| value.starts_with(word));
        let suggestions = fitting.map(|(value, about)| Suggestion {
            append_whitespace: !value.ends_with('/'),
            description: (!about.is_empty()).then(|| about.to_owned()),
            span: Span::new(before.len(), typed.len()),
            value,
            ..Suggestion::default()
        });
        CompletionResult::fresh(suggestions.collect::<Vec<_>>())
    }
}
