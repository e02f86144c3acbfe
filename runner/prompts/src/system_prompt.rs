//! The executor's system prompt. The operator's contracts and context follow the built-in rules and relax none.
//!
//! It holds nothing that changes from one invocation to the next, so that a provider's cache lasts.

use std::path::Path;

use jeden_config::context::{Context, Reading, Skills};
use jeden_config::contracts::TaskContract;
use jeden_config::{Settings, ToolCalls};
use jeden_contracts::completion::Mode;
use jeden_home::{Home, OperationError};
use jeden_model::ModelInfo;
use jeden_verifier::work::WorkState;

use crate::profile::ExecutorFacts;
use crate::window::Window;

const SKILL_LIST_BYTES: usize = 8000;

/// A delivery report needs JSON, and so does a model whose calls are JSON too.
pub fn asks_for_plain_words(settings: &Settings, mode: Mode) -> bool {
    settings.tool_calls == ToolCalls::Native && mode == Mode::Pursuit
}

pub fn facts<'a>(settings: &'a Settings, mode: Mode, context: &Context, skills: &Skills) -> ExecutorFacts<'a> {
    let language = settings.ui.language;
    let contracts = [settings.contracts.functionality(language), settings.contracts.communication(language)];
    ExecutorFacts {
        calls_natively: settings.tool_calls == ToolCalls::Native,
        answers_in_plain_words: asks_for_plain_words(settings, mode),
        task_contract: (mode == Mode::Turn).then(|| TaskContract::new(language).instructions),
        contracts: contracts.into_iter().filter(|contract| !contract.text.is_empty()).collect(),
        hides_code: !settings.communication.effective().code,
        may_change_tests: false,
        skills: skills.listing(SKILL_LIST_BYTES),
        instructions: context.prompt(),
    }
}

/// What a user's next turn starts with, and any warnings. It needs no endpoint, so the settings alone give the window.
pub fn next_system_prompt(
    home: &Home,
    workspace: &Path,
    retained: &WorkState,
) -> Result<(String, Vec<String>), OperationError> {
    let (sources, masked) = (home.sources(workspace), home.masked_paths(retained));
    let config = sources.load()?;
    let (settings, window) = (&config.settings, Window::new(&config.settings, &ModelInfo::default(), None));
    let context = sources.context(Reading::from_disk(settings.context.max_bytes.min(window.material()), &masked));
    let skills = sources.skills(&masked);
    let prompt = (window.profile.executor_prompt)(&facts(settings, Mode::Turn, &context, &skills));
    Ok((prompt, [config.warnings, context.warnings, skills.warnings].concat()))
}
