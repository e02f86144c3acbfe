//! One request of a backlog.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jeden_contracts::Digest;
use jeden_contracts::completion::Mode;
use jeden_contracts::job::NewRequest;
use jeden_contracts::terms::GivenTerms;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub name: String,
    /// Of the name and of what its author asked for. An edited request is another item, though it has the same name.
    pub identity: String,
    pub prompt: String,
    pub after: Vec<String>,
    /// Its own terms, with those of the command line.
    pub given: GivenTerms,
    /// The number of the GitHub issue that it is.
    pub issue: Option<u64>,
    /// Where the files of its hidden checks lie on the shelf, if they had to travel.
    pub hidden_files: Option<Digest>,
}

/// An item as it was found.
pub struct Listed {
    pub item: Item,
    /// Its file or its issue, for an error.
    pub source: String,
    /// Whether that file has hidden checks of its own.
    pub has_hidden_checks: bool,
}

impl Item {
    /// `wording` is all that its author wrote.
    pub(super) fn new(name: String, wording: &str, prompt: String, given: GivenTerms) -> Self {
        let identity = Digest::of(format!("{name}\0{wording}")).short();
        Self { name, identity, prompt, after: Vec::new(), given, issue: None, hidden_files: None }
    }

    pub fn request(&self) -> NewRequest {
        NewRequest { prompt: self.prompt.clone(), mode: Mode::Pursuit, given: self.given.clone() }
    }
}

/// The files and folders that hold hidden checks.
pub fn withheld(items: &[Listed]) -> Vec<PathBuf> {
    let files = items.iter().filter(|it| it.has_hidden_checks).map(|it| PathBuf::from(&it.source));
    Vec::from_iter(files.chain(items.iter().filter_map(|it| it.item.given.hidden_dir.clone())).collect::<BTreeSet<_>>())
}
