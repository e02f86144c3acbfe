use std::path::Path;

use jeden_config::Layer;
use jeden_prompts::system_prompt::next_system_prompt;

use super::scope::{Refusal, Result, Scope, first_word, unquoted};
use super::view::View;

pub(super) fn settings(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    let sources = scope.home.sources(scope.workspace);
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
        _ => return Err(Refusal::Misuse),
    }
    Ok(View::Setting(sources.load()?.get(key)?))
}

pub(super) fn prompt(scope: &mut Scope<'_>, _: &str) -> Result<View> {
    let retained = scope.session.as_ref().map(|session| session.work().clone()).unwrap_or_default();
    let (prompt, warnings) = next_system_prompt(scope.home, scope.workspace, &retained)?;
    Ok(View::Prompt { prompt, contracts: Box::new(scope.home.contracts(scope.workspace)?), warnings })
}

pub(super) fn setup(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    Ok(View::Workspace(match first_word(arguments) {
        ("workspace", "") => scope.home.workspace_status()?,
        ("workspace", path) => scope.home.adopt_workspace(scope.workspace, Path::new(unquoted(path)))?,
        _ => return Err(Refusal::Misuse),
    }))
}
