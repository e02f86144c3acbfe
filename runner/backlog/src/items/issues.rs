//! Items from GitHub issues. An issue's text becomes the request, and nothing in it is read as terms.

use std::path::Path;

use jeden_contracts::terms::GivenTerms;
use jeden_home::{Home, OperationError};

use super::item::{Item, Listed};
use crate::github::{GitHub, Issue};
use crate::repository::Repository;

/// The open issues that have the label. Their only terms are the `shared` ones.
pub fn read_issues(
    home: &Home,
    workspace: &Path,
    label: &str,
    shared: &GivenTerms,
) -> Result<Vec<Listed>, OperationError> {
    let listed = |Issue { number, title, body, .. }| {
        let prompt = format!("{title}\n\n{}", body.unwrap_or_default().replace("\r\n", "\n")).trim().to_owned();
        let item = Item::new(format!("issue-{number}"), &prompt, prompt.clone(), shared.clone());
        Listed {
            item: Item { issue: Some(number), ..item },
            source: format!("issue #{number}"),
            has_hidden_checks: false,
        }
    };
    Ok(GitHub::new(home, &Repository::around(home, workspace)?).issues(label)?.into_iter().map(listed).collect())
}
