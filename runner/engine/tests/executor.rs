//! Any executor is held to the same proof, and hears why its claim was refused.

use std::collections::BTreeMap;
use std::fs;

use jeden_contracts::contract::Contract;
use jeden_contracts::event::Event;
use jeden_contracts::job::{NewRequest, RunOptions};
use jeden_engine::{CancellationToken, Claim, Executor, Flow, Frontend, Kit, Purpose, Run, Runner, run_with};
use jeden_home::Home;
use serde_json::json;

struct Unwatched;

impl Frontend for Unwatched {
    fn event(&self, _: Event) {}
}

/// Writes one of its texts in each round, and claims to be done.
struct Scripted {
    texts: Vec<&'static str>,
    heard: Vec<String>,
}

impl Executor for Scripted {
    fn work(&mut self, run: &mut Run<'_>, feedback: Option<&str>) -> Flow<Claim> {
        self.heard.extend(feedback.map(str::to_owned));
        let text = self.texts.remove(0);
        run.step(|run| fs::write(run.kit.runner.workspace().join("greeting.txt"), text))?
            .expect("the folder is writable");
        Ok(Claim::done_unseen("Done".into()))
    }
}

#[test]
fn a_false_claim_goes_back_and_a_true_one_completes() {
    let (own, workspace) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let home = Home::new(own.path().join(".jeden"), own.path().join("sessions"), BTreeMap::new());
    let purpose = Purpose { asks_a_model: false, only_judges: false };
    let runner = Runner::new(&home, workspace.path(), RunOptions::default(), purpose).unwrap();
    let criterion = json!({"text": "It greets", "check": {"file": "greeting.txt", "contains": "hello"}});
    let mut request = NewRequest { prompt: "Greet".into(), ..NewRequest::default() };
    request.given.adopt(Contract::read(json!({"tasks": [{"text": "Greet", "criteria": [criterion]}]})).unwrap());
    request.given.no_review = true;

    let (mut session, cancel) = (home.sessions().create(runner.workspace()).unwrap(), CancellationToken::new());
    let _lease = session.lease().unwrap();
    let kit = Kit::new(&runner, &session, Some(&request), &Unwatched, &cancel).unwrap();
    let mut executor = Scripted { texts: vec!["goodbye", "hello"], heard: Vec::new() };
    let summary = run_with(&kit, &mut session, request.into(), &mut executor).unwrap();

    assert!(summary.completion.complete && summary.completion.receipt.is_some(), "{summary:#?}");
    assert!(matches!(&executor.heard[..], [cause] if cause.contains("greeting.txt")), "{:?}", executor.heard);
}
