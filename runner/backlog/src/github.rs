//! Issues and pull requests, through `gh`. It finds the host and the credentials as it always does.

use std::time::Duration;

use jeden_home::{Home, OperationError};
use jeden_process::Command;
use jeden_secrets::is_credential;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use url::form_urlencoded::byte_serialize;

use crate::repository::Repository;

const PATIENCE: Duration = Duration::from_mins(2);
const MOST_BYTES: usize = 256 << 20;

pub struct GitHub {
    api: Command,
}

#[derive(Deserialize)]
pub struct Issue {
    pub number: u64,
    pub title: String,
    pub body: Option<String>,
    /// GitHub lists pull requests among the issues.
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct PullRequest {
    pub html_url: String,
    state: String,
    merged_at: Option<String>,
    merge_commit_sha: Option<String>,
}

#[derive(Serialize)]
pub struct NewPullRequest<'a> {
    pub title: &'a str,
    pub body: &'a str,
    pub head: &'a str,
    pub base: &'a str,
}

impl PullRequest {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn merged_as(&self) -> Option<&String> {
        self.merged_at.as_ref().and(self.merge_commit_sha.as_ref())
    }
}

impl GitHub {
    pub fn new(home: &Home, repository: &Repository) -> Self {
        let variables = home.environment().iter().filter(|(name, _)| !is_credential(home.environment(), name));
        // Left to itself, `gh` prefers a remote named `upstream`.
        let origin = repository.remote_url().ok().and_then(|url| url.owner_and_name());
        let api = Command::new("gh").arg("api").envs(variables).default_envs(origin.map(|name| ("GH_REPO", name)));
        let api = api.without_envs(["CLICOLOR_FORCE", "GH_FORCE_TTY"]).env("GH_NO_UPDATE_NOTIFIER", "1");
        Self { api: api.cwd(repository.root()).timeout(PATIENCE).keep(MOST_BYTES) }
    }

    /// The open ones, oldest first.
    pub fn issues(&self, label: &str) -> Result<Vec<Issue>, OperationError> {
        let route = format!("repos/{{owner}}/{{repo}}/issues?state=open&per_page=100&labels={}", encoded(label));
        let pages: Vec<Vec<Issue>> = call(self.api.clone().args(["--paginate", &route]))?;
        let mut issues: Vec<_> = pages.into_iter().flatten().filter(|issue| issue.pull_request.is_none()).collect();
        issues.sort_by_key(|issue| issue.number);
        // One that is opened meanwhile pushes another onto the next page.
        issues.dedup_by_key(|issue| issue.number);
        Ok(issues)
    }

    /// The latest one from this branch.
    pub fn pull_request(&self, head: &str) -> Result<Option<PullRequest>, OperationError> {
        let route = format!("repos/{{owner}}/{{repo}}/pulls?state=all&head={{owner}}%3A{}", encoded(head));
        Ok(call::<Vec<PullRequest>>(self.api.clone().arg(route))?.into_iter().flatten().next())
    }

    /// Returns its address. One that is open already is not opened again.
    pub fn propose(&self, new: &NewPullRequest<'_>) -> Result<String, OperationError> {
        if let Some(open) = self.pull_request(new.head)?.filter(PullRequest::is_open) {
            return Ok(open.html_url);
        }
        let post = self.api.clone().args(["--method", "POST", "--input", "-", "repos/{owner}/{repo}/pulls"]);
        let made = call::<PullRequest>(post.stdin(serde_json::to_vec(new).map_err(OperationError::machine)?))?.pop();
        made.map(|made| made.html_url).ok_or_else(|| OperationError::machine("GitHub did not name the pull request"))
    }
}

/// A value for each page of the answer.
fn call<T: DeserializeOwned>(command: Command) -> Result<Vec<T>, OperationError> {
    let not_installed =
        |error| OperationError::Usage(format!("{error}; install GitHub's `gh`, and run `gh auth login`"));
    let output = command.run(&|| false).map_err(not_installed)?;
    if !output.success() {
        return Err(OperationError::Machine(format!("gh {}: {}", output.ending, output.stderr.text().trim())));
    }
    let pages = serde_json::Deserializer::from_slice(&output.stdout.head).into_iter().collect::<Result<_, _>>();
    pages.map_err(|error| OperationError::Machine(format!("GitHub's answer cannot be read: {error}")))
}

fn encoded(text: &str) -> String {
    byte_serialize(text.as_bytes()).collect()
}
