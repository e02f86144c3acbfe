//! The executor's system prompt. The operator's contracts and context follow the built-in rules and relax none.
//!
//! It asks for each thing once and in one way, and holds nothing that changes from one invocation to the next.

use jeden_config::context::{Context, Skills};
use jeden_config::contracts::{Contract, Source, TaskContract};
use jeden_config::{Settings, ToolCalls};
use jeden_contracts::completion::Mode;

use crate::small_model;

const SKILL_LIST_BYTES: usize = 8000;

const ROLE: &str = "You are jeden, a software engineer working alone in a workspace. Do the request with your tools: \
only tool calls change files. Read a file with read_file before you change it. Fix causes, and never special-case a test's inputs. \
Change an existing test only where the request calls for that.";

const TOOL_POLICY: &str = "Find files with glob_paths or list_dir and text with grep_regex, not with the shell. \
Read only the lines you need.";

const SEVERAL_CALLS: &str = "Make independent calls together.";

const PLAIN_ANSWER: &str = "An answer without a tool call is your final answer, so give one only when all is done. \
Checks and an independent review then decide.";

pub const HOW_TO_BE_BLOCKED: &str = r#"If only the operator can supply what is missing, answer with nothing but {"action":"blocked","text":WHAT_IS_MISSING}."#;

const JSON_ANSWER: &str = r#"Without a tool call, answer with one JSON object. Rules on wording apply to its TEXT, which the user reads.
{"action":"final","text":TEXT} when all is done. Checks and an independent review then decide.
{"action":"blocked","text":TEXT} if only the operator can supply what is missing."#;

/// With native calls, a model reports progress in the words beside them.
const MESSAGE: &str = r#"{"action":"message","text":TEXT} to report progress and go on."#;

pub const REPORT: &str = r#"A final answer also has "report": an object with the keys functionality, diagnostics, cli, gui, documentation, tests and delivery, each {"status":"done"|"not_applicable"|"blocked","explanation":TEXT,"evidence":[PATH]}."#;

const NO_CODE_IN_ANSWER: &str = "Answer in prose, without code blocks. Tools may still write and run code.";
const NO_CODE_IN_TEXT: &str = r#"Put no code blocks in "text". Tools may still write and run code."#;

const SKILLS: &str = "Skills are instructions for one kind of work. Before you do such work, read its skill with \
read_skill(name), through more_tools:";

pub struct ExecutorPrompt<'a> {
    pub settings: &'a Settings,
    pub context: &'a Context,
    pub skills: &'a Skills,
    pub mode: Mode,
    /// Leaves out what a model with a small window has no room for.
    pub is_small: bool,
    /// Whether the open work lists tests that may change.
    pub may_change_tests: bool,
}

/// A delivery report needs JSON, and so does a model whose calls are JSON too.
pub fn asks_for_plain_words(settings: &Settings, mode: Mode) -> bool {
    settings.tool_calls == ToolCalls::Native && mode == Mode::Pursuit
}

impl<'a> ExecutorPrompt<'a> {
    pub fn text(&self) -> String {
        let Self { settings, is_small, .. } = *self;
        let language = settings.ui.language;
        let (is_turn, is_native) = (self.mode == Mode::Turn, settings.tool_calls == ToolCalls::Native);
        let is_plain = asks_for_plain_words(settings, self.mode);
        let in_force = |contract: Contract<'a>| (contract.text, !is_small || contract.source == Source::Operator);
        let role = if is_small { small_model::executor(self.may_change_tests) } else { ROLE.to_owned() };
        let (skills, context) = (self.skills.listing(SKILL_LIST_BYTES), self.context.prompt());
        let sections = [
            (role.as_str(), true),
            (TOOL_POLICY, !is_small),
            (SEVERAL_CALLS, is_native),
            (if is_plain { PLAIN_ANSWER } else { JSON_ANSWER }, !is_small),
            (HOW_TO_BE_BLOCKED, !is_small && is_plain),
            (MESSAGE, !is_small && !is_native),
            (REPORT, is_turn),
            (TaskContract::new(language).instructions, is_turn),
            in_force(settings.contracts.functionality(language)),
            in_force(settings.contracts.communication(language)),
            (if is_plain { NO_CODE_IN_ANSWER } else { NO_CODE_IN_TEXT }, !settings.communication.effective().code),
            (SKILLS, !is_small && !skills.is_empty()),
            (&skills, !is_small),
            (&context, true),
        ];
        let wanted = sections.into_iter().filter(|(text, wanted)| *wanted && !text.is_empty());
        wanted.map(|(text, _)| text).collect::<Vec<_>>().join("\n")
    }
}
