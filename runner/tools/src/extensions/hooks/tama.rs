//! The Tama registry: a catalog of hooks that several agents share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use super::event::Event;
use super::hook::{Force, Hook, seconds};
use super::matcher::Matcher;
use crate::extensions::error::ExtensionError;
use crate::extensions::files::Owner;
use crate::extensions::sources::ExtensionSources;

/// The registry sets no limit of its own, but nobody is there to end a hook that hangs.
const TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Deserialize)]
struct Registry {
    #[serde(default)]
    events: BTreeMap<String, Group>,
    #[serde(default)]
    catalog: Catalog,
}

#[derive(Deserialize)]
struct Group {
    blocking: Option<bool>,
    #[serde(default)]
    hooks: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    id: String,
    r#type: Option<String>,
    command: Option<String>,
    timeout: Option<f64>,
    blocking: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Catalog {
    agent_hooks: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    id: String,
    source: Option<PathBuf>,
}

pub(super) fn load(sources: &ExtensionSources) -> Result<Vec<Hook>, ExtensionError> {
    let named = sources.tama_registry.as_deref();
    let file = match named.map(str::trim) {
        Some("") => return Ok(Vec::new()),
        path => at_home(path.unwrap_or("~/.shared-hooks/registry.json"), sources),
    };
    let file = std::path::absolute(&file).unwrap_or(file);
    let registry: Registry = match jeden_config::read_json(&file)? {
        Some(registry) => registry,
        None if named.is_none() || file.exists() => return Ok(Vec::new()),
        None => return Err(ExtensionError::invalid(&file, "no Tama registry is there; an empty setting turns it off")),
    };
    let mut hooks = Vec::new();
    for (key, group) in &registry.events {
        let Some((event, pattern)) = event(key) else { continue };
        for entry in group.hooks.iter().filter(|entry| entry.r#type.as_deref().is_none_or(|kind| kind == "command")) {
            let listed = registry.catalog.agent_hooks.iter().find(|listed| listed.id == entry.id);
            hooks.push(Hook {
                event,
                matcher: Matcher::new(&pattern),
                condition: None,
                is_copied: false,
                name: format!("`{}`", entry.id),
                command: resolve(entry, listed.and_then(|listed| listed.source.as_deref()), &file, sources),
                timeout: seconds(entry.timeout).unwrap_or(TIMEOUT),
                force: if entry.blocking.or(group.blocking) == Some(true) { Force::Strict } else { Force::Advisory },
                owner: Owner::User,
                file: file.clone(),
            });
        }
    }
    Ok(hooks)
}

/// The event and matcher that a key stands for; none for an event that only other agents have.
fn event(key: &str) -> Option<(Event, String)> {
    let (name, subject) = key.split_once(':').unwrap_or((key, "any"));
    let event = match name {
        "session_start" => Event::SessionStart,
        "user_prompt_submit" => Event::UserPromptSubmit,
        "pre_tool_use" => Event::PreToolUse,
        "post_tool_use" => Event::PostToolUse,
        "stop" => Event::Stop,
        _ => return None,
    };
    let names = match subject {
        "any" | "*" => return Some((event, String::new())),
        "bash" => "run_command|run_process",
        "read" => "read|read_file|read_binary_file|read_archive|read_document",
        "edit" => "edit|edit_file|apply_patch",
        "multiedit" => "edit|apply_patch",
        "write" => "write|write_file",
        "notebook" => "read_document",
        "task" => "delegate_task",
        "todo" | "wait" | "goal" => "todo",
        "eval" => "python_eval|node_eval",
        "ssh" => "ssh_exec",
        "ask" => "ask_user",
        "lookup" => "search_.*|grep_regex|glob_paths|ast_search",
        literal => &regex::escape(literal),
    };
    Some((event, format!("^({names})$")))
}

/// The entry's shell line, with a relative program replaced by the file that it means.
fn resolve(entry: &Entry, source: Option<&Path>, file: &Path, sources: &ExtensionSources) -> Result<String, String> {
    let line = entry.command.as_deref().unwrap_or_default().trim();
    let (program, arguments) = first_word(line);
    // A bare name is left to PATH, and an assignment or expansion to the shell.
    if !line.is_empty() && (!program.contains('/') || program.contains(['$', '=', '`', '('])) {
        return Ok(line.to_owned());
    }
    let (program, folder) = (at_home(&program, sources), file.parent().unwrap_or(file));
    let mut tried: Vec<PathBuf> = Vec::new();
    if program.is_relative() {
        tried.extend(source.filter(|source| source.is_absolute()).map(Path::to_owned));
        tried.push(folder.join(&program));
        tried.extend(program.file_name().map(|name| folder.join(name)));
        tried.dedup();
    } else {
        tried.push(program);
    }
    match tried.iter().find(|path| path.is_file()).and_then(|path| shlex::try_quote(path.to_str()?).ok()) {
        Some(program) => Ok(format!("{program}{arguments}")),
        None => Err(format!(
            "TAMA_HOOK_INFRASTRUCTURE: the hook `{}` is registered in {} as `{line}`, and no such file exists here \
             (tried: {})",
            entry.id,
            file.display(),
            tried.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ")
        )),
    }
}

/// The first word of a shell line without its quotes, and the rest as written.
fn first_word(line: &str) -> (String, &str) {
    let mut ends = line.match_indices([' ', '\t', '\n', ';', '|', '&', '<', '>']).map(|(at, _)| at).chain([line.len()]);
    let word = ends.find_map(|end| Some((shlex::split(&line[..end])?.pop()?, &line[end..])));
    word.unwrap_or((String::new(), line))
}

fn at_home(path: &str, sources: &ExtensionSources) -> PathBuf {
    path.strip_prefix("~/")
        .zip(sources.environment.get("HOME"))
        .map_or(path.into(), |(rest, home)| Path::new(home).join(rest))
}
