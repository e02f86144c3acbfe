//! The executor's system prompt. The operator's contracts and context follow the built-in rules and relax none.

use jeden_config::Settings;
use jeden_config::communication::PROSE_ONLY;
use jeden_config::context::Context;
use jeden_config::contracts::{Contract, Source, TaskContract};
use jeden_contracts::completion::Mode;

use crate::small_model;

const ROLE: &str = "You are jeden, a software engineer working alone in a workspace. Do the request with your tools: \
only tool calls change files. Read a file before you change it. Fix causes; never weaken tests or special-case their inputs.";

const TOOL_POLICY: &str = "Find files with glob_paths or list_dir and text with grep_regex, not with the shell. \
Read only the lines you need. Prefer run_package_script for declared scripts. Verify with the narrowest check.";

const ANSWERS: &str = r#"Without a tool call, answer with one JSON object:
{"action":"final","text":TEXT} when all is done. Checks and an independent review then decide.
{"action":"blocked","text":TEXT} if only the operator can supply what is missing."#;

const MESSAGE: &str = r#"{"action":"message","text":TEXT} to report progress and go on."#;

pub const REPORT: &str = r#"A final answer also has "report": an object with the keys functionality, diagnostics, cli, gui, documentation, tests and delivery, each {"status":"done"|"not_applicable"|"blocked","explanation":TEXT,"evidence":[PATH]}."#;

/// `is_small` leaves out what a model with a small window has no room for.
pub fn for_executor<'a>(settings: &'a Settings, context: &Context, mode: Mode, is_small: bool) -> String {
    let language = settings.ui.language;
    let (task_contract, context) = (TaskContract::new(language), context.prompt());
    let is_turn = mode == Mode::Turn;
    let in_force = |contract: Contract<'a>| (contract.text, !is_small || contract.source == Source::Operator);
    let sections = [
        (if is_small { small_model::EXECUTOR } else { ROLE }, true),
        (TOOL_POLICY, !is_small),
        (ANSWERS, !is_small),
        (MESSAGE, !is_small),
        (REPORT, is_turn),
        (task_contract.instructions, is_turn),
        in_force(settings.contracts.functionality(language)),
        in_force(settings.contracts.communication(language)),
        (PROSE_ONLY, !settings.communication.effective().code),
        (&context, true),
    ];
    let wanted = sections.into_iter().filter(|(text, wanted)| *wanted && !text.is_empty());
    wanted.map(|(text, _)| text).collect::<Vec<_>>().join("\n")
}
