use std::path::Path;

use jeden_config::Layer;
use jeden_config::context::Reading;
use jeden_contracts::completion::Mode;

use super::{Result, Scope, View, first_word, misuse, unquoted};
use crate::stages::system_prompt::ExecutorPrompt;
use crate::window::Window;

pub(super) fn settings(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    let sources = scope.engine.sources(scope.workspace);
    let (verb, rest) = first_word(arguments);
    let (key, value) = first_word(rest);
    match (verb, key.is_empty(), value.is_empty()) {
        ("" | "list", true, _) => {
            let config = sources.load()?;
            return Ok(View::Settings { settings: config.list(), warnings: config.warnings });
        }
        ("get", false, true) => {}
        ("set", false, false) => drop(sources.set(Layer::User, &[(key, unquoted(value))])?),
        ("reset", false, true) => sources.reset(Layer::User, key)?,
        _ => return misuse("/settings"),
    }
    Ok(View::Setting(sources.load()?.get(key)?))
}

/// What the next turn starts with. It needs no endpoint, so the window is the one that the settings give.
pub(super) fn prompt(scope: &mut Scope<'_>, _: &str) -> Result<View> {
    let sources = scope.engine.sources(scope.workspace);
    let config = sources.load()?;
    let (settings, window) = (&config.settings, Window::configured(&config.settings));
    let retained = scope.session.as_ref().map(|session| session.completion().clone()).unwrap_or_default();
    let masked = scope.engine.masked_paths(&retained);
    let context = sources.context(Reading::from_disk(settings.context.max_bytes.min(window.material()), &masked));
    let skills = sources.skills(&masked);
    let (mode, is_small) = (Mode::Turn, window.is_small);
    let prompt =
        ExecutorPrompt { settings, context: &context, skills: &skills, mode, is_small, may_change_tests: false };
    Ok(View::Prompt {
        prompt: prompt.text(),
        contracts: Box::new(scope.engine.contracts(scope.workspace)?),
        warnings: [config.warnings, context.warnings, skills.warnings].concat(),
    })
}

pub(super) fn setup(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    Ok(View::Workspace(match first_word(arguments) {
        ("workspace", "") => scope.engine.workspace_status()?,
        ("workspace", path) => scope.engine.adopt_workspace(scope.workspace, Path::new(unquoted(path)))?,
        _ => return misuse("/setup"),
    }))
}
