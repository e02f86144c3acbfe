//! The commands by name.

use std::path::Path;

use jeden_home::OperationError;

use super::scope::{Refusal, Result, Scope, first_word, notice};
use super::view::{Synopsis, View};
use super::{changes, errand, memory, model, session, settings};

pub struct Command {
    pub synopsis: Synopsis,
    /// Without arguments, and with them.
    needs: [Need; 2],
    act: fn(&mut Scope<'_>, &str) -> Result<View>,
}

/// Which session a command acts on, where the front end has none at hand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    NoSession,
    /// It works without one too.
    SessionIfAny,
    /// A new one would have nothing for it.
    EarlierSession,
    AnySession,
}

#[rustfmt::skip]
pub static COMMANDS: &[Command] = &[
    command("/help", "", "List these commands", |_, _| Ok(View::Help { commands: COMMANDS.iter().map(|command| command.synopsis).collect() })),
    command("/todo", "[list | continue | answer TEXT | pause|resume|cancel [ID] [REASON]]", "Show or steer retained work", session::todo).in_session(),
    command("/ask", "QUESTION", "Get an unverified answer, by reading alone", errand::ask),
    command("/plan", "[REQUEST]", "Agree on criteria and stop before the work, or show them", errand::plan).needing([Need::EarlierSession, Need::NoSession]),
    command("/diff", "[files]", "Show what this session changed", changes::diff).needing([Need::EarlierSession; 2]),
    command("/undo", "[redo | force]", "Put back all that this session changed", changes::undo).needing([Need::EarlierSession; 2]),
    command("/prove", "[--base REF] [--check CMD] [--may-change TEST]", "Judge the working tree against its base, with no model", errand::prove),
    command("/model", "[NAME | reset]", "Show the model, or choose this session's", model::run).needing([Need::SessionIfAny, Need::AnySession]),
    command("/compact", "[WHAT TO KEEP]", "Replace the conversation with a summary", errand::compact).needing([Need::EarlierSession; 2]),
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
    command("/hooks", "", "List the registered hooks", |scope, _| notice(scope.home.describe_hooks(scope.workspace)?)),
    command("/setup", "workspace [PATH]", "Adopt a default workspace, or show it", settings::setup),
];

const fn command(
    name: &'static str,
    arguments: &'static str,
    about: &'static str,
    act: fn(&mut Scope<'_>, &str) -> Result<View>,
) -> Command {
    Command { synopsis: Synopsis { name, arguments, about }, needs: [Need::NoSession; 2], act }
}

impl Command {
    const fn in_session(self) -> Self {
        self.needing([Need::AnySession; 2])
    }

    const fn needing(self, needs: [Need; 2]) -> Self {
        Self { needs, ..self }
    }
}

pub fn need_of(line: &str) -> Need {
    find(line).map_or(Need::NoSession, |command| command.needs[usize::from(!first_word(line).1.is_empty())])
}

/// The command that a line begins with.
pub fn find(line: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.synopsis.name == first_word(line).0)
}

/// Whether a line is meant as a command, known or mistyped. `/etc is full` and `/src/a.rs fails` are prompts.
pub fn is_command(line: &str) -> bool {
    let (word, _) = first_word(line);
    let is_name = word.strip_prefix('/').is_some_and(|name| name.chars().all(|letter| letter.is_ascii_lowercase()));
    find(line).is_some() || (is_name && !Path::new(word).exists())
}

pub fn run(mut scope: Scope<'_>, line: &str) -> std::result::Result<View, OperationError> {
    let (name, arguments) = first_word(line);
    let unknown = || OperationError::Usage(format!("there is no command {name}; /help lists them"));
    let command = find(line).ok_or_else(unknown)?;
    (command.act)(&mut scope, arguments).map_err(|refusal| match refusal {
        Refusal::Misuse => OperationError::Usage(format!("usage: {name} {}", command.synopsis.arguments)),
        Refusal::Error(error) => error,
    })
}
