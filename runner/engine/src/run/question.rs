//! The executor's questions for the operator.

use jeden_contracts::completion::Blocker;
use jeden_tools::HostResult;
use jeden_verifier::controller;

use super::{Flow, Halt, Run, locked};

impl Run<'_> {
    /// An answer is stored with the request, so that the review sees it too.
    pub(super) fn put_question(&self, question: &str, options: &[String]) -> HostResult<String> {
        if let Some(answer) = self.frontend.ask(question, options).filter(|answer| !answer.trim().is_empty()) {
            self.decide(|state| controller::answer(state, None, &format!("{answer} (asked: {question})")))??;
            return Ok(format!("The operator answers: {answer}"));
        }
        let choices = if options.is_empty() { String::new() } else { format!(" ({})", options.join(" | ")) };
        locked(&self.questions).push(format!("{question}{choices}"));
        Ok("Nobody is there now. The work stops until the operator has answered or lets it go on.".into())
    }

    pub(super) fn await_answers(&self) -> Flow<()> {
        let questions = std::mem::take(&mut *locked(&self.questions));
        if questions.is_empty() {
            return Ok(());
        }
        Err(Halt::awaiting_answer(Blocker::new("ask_user", format!("the executor asks: {}", questions.join("\n")))))
    }
}
