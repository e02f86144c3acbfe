//! Tool calls in the protocol's terms, with the files that they touch.

use std::path::{Path, PathBuf};

use agent_client_protocol_schema::v1::{
    Diff, SessionUpdate, ToolCall, ToolCallContent, ToolCallLocation, ToolCallStatus, ToolCallUpdate,
    ToolCallUpdateFields, ToolKind,
};
use jeden_contracts::Digest;
use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_contracts::transcript::Attached;
use jeden_engine::ApprovalRequest;
use jeden_home::Home;
use jeden_ledger::browse::{fenced, one_line};
use serde_json::Value;

use super::edits::{self, Edit};

/// A session's workspace.
#[derive(Clone)]
pub struct Folder {
    pub home: Home,
    /// As the editor names it.
    pub root: PathBuf,
}

impl Folder {
    pub fn call(&self, id: String, tool: &str, input: Value) -> SessionUpdate {
        let subject = ["command", "query", "expr", "path", "url"].iter().find_map(|key| input[key].as_str());
        let (title, kind) = (one_line(&format!("{tool} {}", subject.unwrap_or_default()), 100), kind_of(tool));
        // A path may end in a range of lines or a tag. The result names the file all the same.
        let is_a_file = |path: &&str| self.root.join(path).is_file() || tool == "write_file";
        let locations = input["path"].as_str().filter(is_a_file).map(|path| self.location(path));
        let call = ToolCall::new(id, title).kind(kind).status(ToolCallStatus::InProgress);
        SessionUpdate::ToolCall(call.locations(Vec::from_iter(locations)).raw_input(input))
    }

    pub fn result(&self, id: String, result: &ToolOutcome) -> SessionUpdate {
        let status = if result.status == ToolStatus::Ok { ToolCallStatus::Completed } else { ToolCallStatus::Failed };
        let fields = match (result.diff.as_deref().and_then(edits::read), &result.diff) {
            (Some(edits), _) => self.edits(&edits, |edit| {
                let is_as_left = |text: &String| result.seen.iter().any(|it| it.sha256 == Digest::of(text));
                let new = self.text(edit.path).filter(is_as_left)?;
                Some((edit.taken_out_of(&new)?, new))
            }),
            (None, diff) => {
                let shown = diff.as_ref().map_or_else(|| fenced("", &result.text), |diff| fenced("diff", diff));
                let mut files = Vec::from_iter(result.seen.iter().map(|file| &file.path).chain(&result.places));
                files.retain(|path| !self.root.join(path).is_dir());
                files.dedup();
                let locations = Vec::from_iter(files.into_iter().map(|path| self.location(path)));
                let fields = ToolCallUpdateFields::new().content(vec![shown.into()]);
                fields.locations(Some(locations).filter(|all| !all.is_empty()))
            }
        };
        SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(id, fields.status(status)))
    }

    /// What the user is asked to allow.
    pub fn proposal(&self, request: &ApprovalRequest<'_>) -> ToolCallUpdateFields {
        // A command may be written to look like a diff.
        let edits = edits::read(request.detail).filter(|_| request.flag == Some("--allow-write"));
        let fields = match edits {
            Some(edits) => self.edits(&edits, |edit| {
                let old = self.text(edit.path)?;
                let new = edit.applied_to(&old)?;
                Some((old, new))
            }),
            None => ToolCallUpdateFields::new().content(vec![fenced("", request.detail).into()]),
        };
        fields.title(request.tool.to_owned())
    }

    /// `whole` gives a file's old and new text. Where it cannot, each hunk is shown by itself.
    fn edits(&self, edits: &[Edit<'_>], whole: impl Fn(&Edit<'_>) -> Option<(String, String)>) -> ToolCallUpdateFields {
        let mut content = Vec::new();
        for edit in edits {
            let texts = match whole(edit).filter(|(old, new)| !self.may_hold_a_secret(edit.path, &[old, new])) {
                Some(texts) => vec![texts],
                None if edit.hunks.is_empty() => vec![Default::default()],
                None => edit.hunks.iter().map(|hunk| (hunk.old.text.clone(), hunk.new.text.clone())).collect(),
            };
            let diff = |(old, new)| Diff::new(self.root.join(edit.path), new).old_text((!edit.is_new).then_some(old));
            content.extend(texts.into_iter().map(diff).map(ToolCallContent::from));
        }
        let locations = edits.iter().map(|edit| self.location(edit.path).line(edit.line()));
        ToolCallUpdateFields::new().content(content).locations(Vec::from_iter(locations))
    }

    fn location(&self, path: impl AsRef<Path>) -> ToolCallLocation {
        ToolCallLocation::new(self.root.join(path))
    }

    /// The file as it is now, unless it is long or is no text.
    fn text(&self, path: &str) -> Option<String> {
        match self.home.attachment(&self.root, Path::new(path)).ok()?.content {
            Attached::Text(text) => Some(text),
            Attached::Image(_) => None,
        }
    }

    /// Hunks have been redacted by the run, and the rest of a file has not.
    fn may_hold_a_secret(&self, path: &str, texts: &[&String]) -> bool {
        let settings = self.home.sources(&self.root).load().unwrap_or_default().settings;
        let redactor = jeden_home::secrets::current(&settings.secrets, &self.home, &self.root);
        path.rsplit('/').next().is_some_and(jeden_secrets::dotenv::is_file_name)
            || texts.iter().any(|text| !redactor.spans(text.as_bytes()).is_empty())
    }
}

fn kind_of(tool: &str) -> ToolKind {
    match tool.split('_').next().unwrap_or(tool) {
        "read" | "list" | "git" => ToolKind::Read,
        "write" | "edit" | "apply" => ToolKind::Edit,
        "delete" => ToolKind::Delete,
        "move" => ToolKind::Move,
        "search" | "grep" | "glob" => ToolKind::Search,
        "run" | "node" | "python" => ToolKind::Execute,
        "fetch" => ToolKind::Fetch,
        _ => ToolKind::Other,
    }
}
