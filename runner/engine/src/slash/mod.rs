//! Slash commands. They call no model, and each gives a typed view that any front end can render.

mod memory;
mod session;
mod settings;
mod view;

use std::path::Path;

use jeden_ledger::Session;
use serde::Serialize;

pub use self::view::{Rendered, Table, TrayItem, View};
use crate::{Engine, EngineError};

type Result<T> = std::result::Result<T, EngineError>;

/// What a command acts on.
pub struct Scope<'a> {
    pub engine: &'a Engine,
    pub workspace: &'a Path,
    pub session: Option<&'a mut Session>,
}

#[derive(Debug, Serialize)]
pub struct Command {
    pub name: &'static str,
    pub arguments: &'static str,
    pub about: &'static str,
    #[serde(skip)]
    pub needs_session: bool,
    #[serde(skip)]
    act: fn(&mut Scope<'_>, &str) -> Result<View>,
}

#[rustfmt::skip]
pub static COMMANDS: &[Command] = &[
    command("/help", "", "List these commands", |_, _| Ok(View::Help { commands: COMMANDS })),
    command("/todo", "[list | continue | answer TEXT | pause|resume|cancel [ID] [REASON]]", "Show or steer retained work", session::todo).in_session(),
    command("/checkpoint", "[LABEL | list]", "Mark the conversation as it stands", session::checkpoint).in_session(),
    command("/rewind", "ID", "Take the conversation back to a checkpoint", session::rewind).in_session(),
    command("/attach", "PATH", "Send a text or an image with the next turn", session::attach).in_session(),
    command("/attachments", "", "List what the next turn will carry", session::attachments).in_session(),
    command("/detach", "ID | all", "Take attachments back", session::detach).in_session(),
    command("/sessions", "[TEXT]", "List or search this workspace's sessions", session::list),
    command("/usage", "[show]", "Show tokens and cost", session::usage),
    command("/memory", "[list | search TEXT | add TEXT | forget ID | enqueue [TEXT] | queue [run|drain] | rebuild]", "Notes that outlast a session", memory::run),
    command("/settings", "[list | get KEY | set KEY VALUE | reset KEY]", "Show or change settings", settings::settings),
    command("/prompt", "", "Show the system prompt and the contracts in force", settings::prompt),
    command("/hooks", "", "List the registered hooks", |scope, _| notice(scope.engine.describe_hooks(scope.workspace)?)),
    command("/setup", "workspace [PATH]", "Adopt a default workspace, or show it", settings::setup),
];

const fn command(
    name: &'static str,
    arguments: &'static str,
    about: &'static str,
    act: fn(&mut Scope<'_>, &str) -> Result<View>,
) -> Command {
    Command { name, arguments, about, needs_session: false, act }
}

impl Command {
    const fn in_session(self) -> Self {
        Self { needs_session: true, ..self }
    }
}

/// The command that a line begins with.
pub fn find(line: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.name == first_word(line).0)
}

/// Whether a line is meant as a command, known or mistyped. `/etc is full` and `/src/a.rs fails` are prompts.
pub fn is_command(line: &str) -> bool {
    let (word, _) = first_word(line);
    let is_name = word.strip_prefix('/').is_some_and(|name| name.chars().all(|letter| letter.is_ascii_lowercase()));
    find(line).is_some() || (is_name && !Path::new(word).exists())
}

pub fn run(mut scope: Scope<'_>, line: &str) -> Result<View> {
    let (name, arguments) = first_word(line);
    let unknown = || EngineError::Usage(format!("there is no command {name}; /help lists them"));
    (find(line).ok_or_else(unknown)?.act)(&mut scope, arguments)
}

impl Scope<'_> {
    fn session(&mut self) -> Result<&mut Session> {
        let none = || EngineError::Usage("that command needs a session, and there is none yet".into());
        let session = self.session.as_deref_mut().ok_or_else(none)?;
        session.refresh()?;
        Ok(session)
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// The rest of a line is one argument, so quotes around it are optional.
fn unquoted(text: &str) -> &str {
    let inside = |quote: char| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote));
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

fn misuse<T>(name: &str) -> Result<T> {
    Err(EngineError::Usage(format!("usage: {name} {}", find(name).map_or("", |command| command.arguments))))
}

fn notice(message: String) -> Result<View> {
    Ok(View::Notice { message })
}
