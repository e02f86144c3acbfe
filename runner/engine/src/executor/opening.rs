//! How the executor's conversation begins, or is taken up again.

use jeden_contracts::chat::Stage;
use jeden_contracts::completion::Mode;
use jeden_contracts::tool::{Grants, SeenFile};
use jeden_contracts::transcript::{Prompt, Turn};
use jeden_prompts::window::Window;
use jeden_prompts::{brief, data, dialogue, system_prompt};
use jeden_workspace::Snapshot;

use super::{fruitless, pairing};
use crate::agent::conversation::Conversation;
use crate::context::instructions;
use crate::run::halt::Flow;
use crate::run::state::Run;

const STAGE: Stage = Stage::Execution;

/// The conversation with what it held before, the workspace as it is now, and whether the conversation is new.
pub fn take_up(run: &mut Run<'_>, mode: Mode) -> Flow<(Conversation, Snapshot, bool)> {
    let (kit, runner) = (run.kit, run.kit.runner);
    let window = runner.window(STAGE);
    let context = instructions::current(kit, window.material());
    let skills = runner.home().sources(runner.workspace()).skills(kit.tools.masked());
    skills.warnings.iter().for_each(|warning| kit.reporter.warn(warning));
    let mut facts = system_prompt::facts(runner.settings(), mode, &context, &skills);
    facts.may_change_tests = brief::lists_tests_that_may_change(run.state());

    let toolbox = kit.tools.executor(runner.options().grants.clone());
    let seen =
        run.journal.session.projection().seen.iter().map(|(path, &sha256)| SeenFile { path: path.clone(), sha256 });
    toolbox.remember(&seen.collect::<Vec<_>>());
    let mut conversation = Conversation::open(run, STAGE, (window.profile.executor_prompt)(&facts), Some(toolbox))?;
    let tree = run.snapshot(STAGE)?;
    let mut turns = pairing::mend(&mut run.journal)?;
    if window.profile.copies_its_mistakes {
        turns = fruitless::leave_out(run, turns)?;
    }
    conversation.restart(&turns);
    let news = news(run, window);
    if !news.content.is_empty() {
        conversation.add(run, Turn::Prompt(news))?;
    }
    Ok((conversation, tree, turns.is_empty()))
}

/// What comes before the brief.
pub fn lead(grants: &Grants, tree: &Snapshot, is_new: bool) -> String {
    let granted = match (grants.write, grants.command) {
        (true, true) => "You may write files and run commands.",
        (true, false) => "You may write files; commands need approval.",
        (false, true) => "You may run commands; the writing tools need approval.",
        (false, false) => "Writes and commands need approval.",
    };
    match is_new {
        true => format!("Files in the workspace:\n{}{granted}\n", data::file_list(tree, 600)),
        false => {
            format!("This is what is open now. Look at what was already done before you repeat anything.\n{granted}\n")
        }
    }
}

/// The attachments and the questions that have come since the executor was last told anything.
fn news(run: &Run<'_>, window: Window) -> Prompt {
    let (redactor, session) = (&run.kit.redactor, run.journal.session.projection());
    let mut news = dialogue::attachments(redactor, STAGE, &session.submitted, window.input() as usize * 2);
    let asides = session.asides.iter().filter(|aside| aside.is_news).map(|it| (&*it.question, &*it.answer));
    if let Some(shown) = dialogue::exchanges(redactor, asides, window.profile.earlier_turns, window.material() / 8) {
        news.content +=
            &format!("The operator has asked questions meanwhile. Nothing verified the answers:\n{shown}\n");
    }
    news
}
