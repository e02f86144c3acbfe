use std::path::PathBuf;

use jeden_contracts::answer::{self, CriterionVerdict, Plan, RequestVerdict, Review, TaskVerdict, Verdict};
use jeden_contracts::change::{Change, Control, Target};
use jeden_contracts::completion::{Assurance, Completion, Mode, Status, TaskStatus};
use jeden_contracts::proof::{Baseline, CheckResult, CheckRun, Proof, Refusal};
use jeden_contracts::terms::Orders;
use jeden_contracts::{CheckId, Digest, RequestId, TaskId};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::evidence::{Observation, Observations};

const R1: RequestId = RequestId(1);
const TREE: Digest = Digest([1; 32]);

/// One request with an operator's check and two work tasks, the first of which names `a.txt`.
fn frozen() -> Completion {
    let mut state = Completion::default();
    let orders = Orders { checks: vec!["make test".into()], ..Orders::default() };
    apply(&mut state, Change::Requested { prompt: "Go".into(), workspace: "/w".into(), mode: Mode::Pursuit, orders });
    apply(&mut state, Change::Started);
    let plan = r#"{"tasks":[{"text":"A","criteria":["a.txt exists"]},{"text":"B","criteria":["it is tidy"]}]}"#;
    let draft =
        Draft::ordered(&state.requests[0]).with_plan(&state, &answer::read(plan, None).unwrap(), false).unwrap();
    let change = draft.freeze(&state, Baseline { snapshot: Digest([0; 32]), runs: vec![] }, vec![]).unwrap();
    apply(&mut state, change);
    state
}

fn claim(state: &mut Completion, check_passes: Option<bool>) {
    apply(state, Change::Claimed { text: "Done".into(), report: None });
    let Some(passes) = check_passes else { return };
    let run = CheckRun { check: CheckId(1), succeeded: passes, ..CheckRun::default() };
    let refusal = (!passes).then(|| Refusal { cause: "it failed".into(), lifted_by: vec![] });
    let results = vec![CheckResult { run, refusal, turned_green: passes }];
    let proof =
        Proof { tree: TREE, results, refusals: vec![], findings: vec![], exceptions: vec![], changed_pins: vec![] };
    apply(state, Change::Checked { request: R1, proof });
}

fn observe(seen: &[(&str, bool)]) -> Observations {
    let mut observations = Observations::default();
    for &(place, succeeded) in seen {
        observations.add(Observation { subject: place.into(), places: vec![PathBuf::from(place)], succeeded });
    }
    observations
}

fn approval() -> Review {
    let criteria =
        vec![CriterionVerdict { index: 1, satisfied: true, evidence: vec!["obs-1".into()], ..Default::default() }];
    let task = |id: &str| TaskVerdict {
        task_id: id.into(),
        explanation: "Fine".into(),
        status: Verdict::Done,
        criteria: criteria.clone(),
    };
    let request = RequestVerdict { request_id: "r1".into(), covered: true, ..Default::default() };
    Review { tasks: vec![task("t1"), task("t2")], requests: vec![request], struck: vec![] }
}

fn reviewed(mut state: Completion, edit: impl FnOnce(&mut Review)) -> Result<Completion, String> {
    let mut review = approval();
    edit(&mut review);
    claim(&mut state, Some(true));
    let observations = observe(&[("a.txt", true), ("b/a.txt", true), ("a.txt", false)]);
    let change = judge(&state, Round { claim: Claim::Final, tree: TREE, observations: &observations }, &review)?;
    apply(&mut state, change);
    Ok(state)
}

fn operate(state: &mut Completion, target: Target, action: Control) -> Result<(), OperatorError> {
    control(state, Some(target), action, "").map(|change| apply(state, change))
}

#[test]
fn a_supported_approval_completes() {
    let state = reviewed(frozen(), |_| {}).unwrap();
    assert_eq!((state.status, state.complete, state.assurance), (Status::Complete, true, Some(Assurance::Checked)));
    assert_eq!(state.blocker, None);
}

#[test]
fn an_unsupported_approval_is_refused_with_its_cause() {
    let refusal = |edit: fn(&mut Review)| reviewed(frozen(), edit).unwrap_err();
    assert_eq!(refusal(|review| review.tasks.truncate(1)), "the review has no verdict on task t2");
    assert_eq!(refusal(|review| review.tasks[1].criteria.clear()), "task t2 criterion 1 was not reviewed");
    assert_eq!(refusal(|review| review.requests.clear()), "the review does not say whether request r1 is covered");
    assert_eq!(
        refusal(|review| review.tasks[0].criteria[0].evidence = vec!["obs-2".into(), "obs-3".into()]),
        "task t1 criterion 1 names a.txt, and no accepted observation happened there"
    );
    assert_eq!(
        refusal(|review| review.tasks[1].criteria[0].evidence = vec!["obs-3".into(), "obs-4".into()]),
        "task t2 criterion 1 cites no successful observation from this review"
    );
}

#[test]
fn any_veto_keeps_the_work_runnable() {
    let vetoes: [fn(&mut Review); 4] = [
        |review| review.tasks[0].status = Verdict::Continue,
        |review| review.tasks[0].criteria[0].satisfied = false,
        |review| review.requests[0].covered = false,
        |review| review.tasks.push(TaskVerdict { task_id: "t1".into(), ..Default::default() }),
    ];
    for veto in vetoes {
        let state = reviewed(frozen(), veto).unwrap();
        assert!(!state.complete && has_runnable_work(&state) && state.blocker.is_some());
    }
}

#[test]
fn a_plan_brings_a_command_only_when_it_may() {
    let state = frozen();
    let with = |command: &str, may_run| {
        let text =
            format!(r#"{{"tasks":[{{"text":"A","criteria":[{{"text":"B","check":{{"command":"{command}"}}}}]}}]}}"#);
        let plan: Plan = answer::read(&text, None).unwrap();
        Draft::ordered(&state.requests[0]).with_plan(&state, &plan, may_run).map(|draft| draft.terms.checks.len())
    };
    assert!(with("make lint", false).unwrap_err().contains("--allow-command"));
    assert_eq!((with("make lint", true), with("make test", false)), (Ok(2), Ok(1)));
}

#[test]
fn cancelling_one_task_leaves_the_request_cancelled_once_the_rest_is_done() {
    let mut state = frozen();
    operate(&mut state, Target::Task(TaskId(2)), Control::Cancel).unwrap();
    let mut state = reviewed(state, |_| {}).unwrap();
    assert_eq!((state.status, state.tasks[0].status), (Status::Cancelled, TaskStatus::Done));
    assert!(operate(&mut state, Target::Request(R1), Control::Resume).is_err());
}

#[derive(Debug, Clone)]
enum Step {
    Round { claim: Claim, check_passes: Option<bool>, tree: u8, seen: Vec<(&'static str, bool)>, review: Review },
    TodoDone(usize),
    Operator(Target, Control),
    Continue,
}

/// Mostly approvals, with any part of them liable to be wrong, so that `complete` is often within reach.
fn reviews() -> impl Strategy<Value = Review> {
    prop::collection::vec((0..2_usize, 0..9_u8), 0..3).prop_map(|flaws| {
        let mut review = approval();
        for (task, flaw) in flaws {
            let TaskVerdict { task_id, status, criteria, .. } = &mut review.tasks[task];
            match (flaw, criteria.first_mut()) {
                (0, _) => *task_id = "t9".into(),
                (1, _) => *status = Verdict::Continue,
                (2, _) => *status = Verdict::Blocked,
                (3, Some(criterion)) => criterion.index = 2,
                (4, Some(criterion)) => criterion.satisfied = false,
                (5, Some(criterion)) => criterion.evidence = vec!["obs-2".into(), "obs-9".into()],
                (6, Some(criterion)) => criterion.evidence.clear(),
                (7, _) => criteria.clear(),
                _ => review.requests.clear(),
            }
        }
        review
    })
}

fn steps() -> impl Strategy<Value = Step> {
    use prop::bool::weighted;
    use prop::sample::select;
    let seen = prop::collection::vec((select(vec!["a.txt", "a.txt", "b/a.txt"]), weighted(0.8)), 0..3);
    let round = (weighted(0.9), prop::option::weighted(0.9, weighted(0.7)), select(vec![1, 1, 1, 2]), seen, reviews());
    let targets = select(vec![Target::Request(R1), Target::Task(TaskId(1)), Target::Task(TaskId(2))]);
    prop_oneof![
        8 => round.prop_map(|(is_final, check_passes, tree, seen, review)| {
            Step::Round { claim: if is_final { Claim::Final } else { Claim::Blocked }, check_passes, tree, seen, review }
        }),
        1 => (1..4_usize).prop_map(Step::TodoDone),
        1 => (targets, select(vec![Control::Pause, Control::Resume, Control::Cancel])).prop_map(|(t, c)| Step::Operator(t, c)),
        1 => Just(Step::Continue),
    ]
}

/// The rules, said again without the controller's code.
fn deserves_completion(step: &Step) -> bool {
    let Step::Round { claim: Claim::Final, check_passes: Some(true), tree: 1, seen, review } = step else {
        return false;
    };
    let supported = |id: &str, place: Option<&str>| {
        let verdict = review.tasks.iter().find(|task| task.task_id == id && task.status == Verdict::Done);
        let criterion = verdict.and_then(|task| task.criteria.iter().find(|own| own.index == 1 && own.satisfied));
        (1..).zip(seen).any(|(number, &(opened, succeeded))| {
            let is_cited = criterion.is_some_and(|own| own.evidence.contains(&format!("obs-{number}")));
            is_cited && succeeded && place.is_none_or(|place| place == opened)
        })
    };
    supported("t1", Some("a.txt")) && supported("t2", None) && !review.requests.is_empty()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 600, ..ProptestConfig::default() })]

    #[test]
    fn work_completes_exactly_when_checks_and_evidence_bear_it_out(steps in prop::collection::vec(steps(), 1..12)) {
        static START: std::sync::LazyLock<Completion> = std::sync::LazyLock::new(frozen);
        let mut state = START.clone();
        for step in &steps {
            let withheld = state.tasks.iter().any(|task| task.status.is_withheld());
            let change = match step {
                Step::Round { claim: kind, check_passes, tree, seen, review } => {
                    claim(&mut state, *check_passes);
                    let observations = observe(seen);
                    judge(&state, Round { claim: *kind, tree: Digest([*tree; 32]), observations: &observations }, review).ok()
                }
                Step::TodoDone(task) => request_verification(&state, TaskId(*task)).ok(),
                Step::Operator(target, action) => control(&state, Some(*target), *action, "").ok(),
                Step::Continue => Some(Change::Started),
            };
            if let Some(change) = change {
                apply(&mut state, change);
            }
            prop_assert_eq!(state.complete, deserves_completion(step) && !withheld, "{:#?}", state);
            prop_assert_eq!(state.complete, state.status == Status::Complete);
            if state.complete {
                break;
            }
        }
    }
}
