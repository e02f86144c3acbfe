use std::path::PathBuf;

use jeden_contracts::answer::{self, CriterionVerdict, Plan, RequestVerdict, Review, TaskVerdict, Verdict};
use jeden_contracts::change::{Change, Control, Target};
use jeden_contracts::completion::{Assurance, Mode, Status, TaskStatus};
use jeden_contracts::proof::{Baseline, CheckResult, CheckRun, Proof, Refusal};
use jeden_contracts::rules::{Approval, Approved, Grade, Requirement, Rule, RuleOutcome, RuleReport};
use jeden_contracts::terms::{Check, GivenTerms};
use jeden_contracts::{CheckId, Digest, RequestId, TaskId};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::evidence::{Observation, Observations};
use crate::work::WorkState;

const R1: RequestId = RequestId(1);
const TREE: Digest = Digest([1; 32]);

/// One request with an operator's check and two work tasks, the first of which names `a.txt`.
fn frozen() -> WorkState {
    let mut state = WorkState::default();
    let given = GivenTerms { checks: vec!["make test".into()], ..GivenTerms::default() };
    apply(&mut state, Change::Requested { prompt: "Go".into(), workspace: "/w".into(), mode: Mode::Pursuit, given });
    apply(&mut state, Change::Started);
    let plan = r#"{"tasks":[{"text":"A","criteria":["a.txt exists"]},{"text":"B","criteria":["it is tidy"]}]}"#;
    let draft = Draft::given(&state.requests[0]).with_plan(&state, &answer::read(plan, None).unwrap(), false).unwrap();
    let change = draft.freeze(&state, Baseline::new(Digest([0; 32]), vec![]), vec![]).unwrap();
    apply(&mut state, change);
    state
}

fn claim(state: &mut WorkState, check_passes: Option<bool>) {
    claim_with(state, check_passes, |_| {});
}

fn claim_with(state: &mut WorkState, check_passes: Option<bool>, edit: impl FnOnce(&mut Proof)) {
    apply(state, Change::Claimed { text: "Done".into(), report: None });
    let Some(passes) = check_passes else { return };
    let run = CheckRun { check: CheckId(1), succeeded: passes, ..CheckRun::default() };
    let refusal = (!passes).then(|| Refusal::new("it failed"));
    let results = vec![CheckResult { run, refusal, turned_green: passes }];
    let mut proof = Proof { results, rules: vec![report(Rule::UndoControl, RuleOutcome::Held)], ..Proof::of(TREE) };
    edit(&mut proof);
    apply(state, Change::Checked { request: R1, proof: Box::new(proof) });
}

fn report(rule: Rule, outcome: RuleOutcome) -> RuleReport {
    RuleReport { rule, outcome, detail: String::new() }
}

fn ask_approval(proof: &mut Proof, tests: &[&str]) {
    proof.rules.push(report(Rule::Originals, RuleOutcome::NeedsApproval));
    proof.approvals.extend(tests.iter().map(|test| Approval { test: test.to_string(), diff: String::new() }));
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
    Review { tasks: vec![task("t1"), task("t2")], requests: vec![request], ..Review::default() }
}

fn reviewed(mut state: WorkState, edit: impl FnOnce(&mut Review)) -> Result<WorkState, Vec<ReviewFault>> {
    let mut review = approval();
    edit(&mut review);
    claim(&mut state, Some(true));
    let observations = observe(&[("a.txt", true), ("b/a.txt", true), ("a.txt", false)]);
    let change = judge(&state, Round { claim: Claim::Final, tree: TREE, observations: &observations }, &review)?;
    apply(&mut state, change);
    Ok(state)
}

fn operate(state: &mut WorkState, target: Target, action: Control) -> Result<(), OperatorError> {
    control(state, Some(target), action, "").map(|change| apply(state, change))
}

#[test]
fn a_supported_approval_completes() {
    let state = reviewed(frozen(), |_| {}).unwrap();
    let published = state.published();
    assert_eq!((published.status, published.complete), (Status::Complete, true));
    assert_eq!(published.assurance, Some(Assurance::Checked));
    assert_eq!(state.blocker, None);
}

#[test]
fn an_unsupported_approval_is_refused_with_its_cause() {
    let refusal = |edit: fn(&mut Review)| reviewed(frozen(), edit).unwrap_err();
    let of_criterion = |task, fault| [ReviewFault::Criterion(TaskId(task), 1, fault)];
    assert_eq!(refusal(|review| review.tasks.truncate(1)), [ReviewFault::NoVerdict(TaskId(2))]);
    assert_eq!(refusal(|review| review.tasks[1].criteria.clear()), of_criterion(2, CriterionFault::NotReviewed));
    assert_eq!(refusal(|review| review.requests.clear()), [ReviewFault::CoverageUnsaid(R1)]);
    assert_eq!(
        refusal(|review| review.tasks[0].criteria[0].evidence = vec!["obs-2".into(), "obs-3".into()]),
        of_criterion(1, CriterionFault::NoEvidenceAt("a.txt".into()))
    );
    assert_eq!(
        refusal(|review| review.tasks[1].criteria[0].evidence = vec!["obs-3".into(), "obs-4".into()]),
        of_criterion(2, CriterionFault::NoEvidence)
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
        assert!(!state.is_complete() && has_runnable_work(&state) && state.blocker.is_some());
    }
}

#[test]
fn the_review_approves_only_the_tests_that_it_names_unmistakably() {
    let approving = |names: &[&str]| {
        let mut state = frozen();
        claim_with(&mut state, Some(true), |proof| ask_approval(proof, &["a.A.test_x", "a.B.test_x"]));
        let approved = names.iter().map(|test| Approved { test: test.to_string(), explanation: String::new() });
        let review = Review { approved: approved.collect(), ..approval() };
        let observations = observe(&[("a.txt", true)]);
        let round = Round { claim: Claim::Final, tree: TREE, observations: &observations };
        let change = judge(&state, round, &review).unwrap();
        apply(&mut state, change);
        (state.is_complete(), state.approvals().map(|pending| pending.test.as_str()).collect::<Vec<_>>().join(" "))
    };
    assert_eq!(approving(&[]), (false, "a.A.test_x a.B.test_x".into()));
    assert_eq!(approving(&["test_x", "a", ""]), (false, "a.A.test_x a.B.test_x".into()));
    assert_eq!(approving(&["A.test_x"]), (false, "a.B.test_x".into()));
    assert_eq!(approving(&["A.test_x", "a.B.test_x"]), (true, String::new()));
}

#[test]
fn a_plan_brings_a_command_only_when_it_may() {
    let state = frozen();
    let with = |command: &str, may_run| {
        let text =
            format!(r#"{{"tasks":[{{"text":"A","criteria":[{{"text":"B","check":{{"command":"{command}"}}}}]}}]}}"#);
        let plan: Plan = answer::read(&text, None).unwrap();
        Draft::given(&state.requests[0]).with_plan(&state, &plan, may_run).map(|draft| draft.terms.checks.len())
    };
    let ungranted = TaskFault::UngrantedCommand(1, Check::Command { command: "make lint".into() });
    assert_eq!(with("make lint", false), Err(PlanFault::Task(1, ungranted)));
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
        static START: std::sync::LazyLock<WorkState> = std::sync::LazyLock::new(frozen);
        let mut state = START.clone();
        for step in &steps {
            let withheld = state.tasks.iter().any(|task| task.status.is_withheld());
            let change = match step {
                Step::Round { claim: kind, check_passes, tree, seen, review } => {
                    claim(&mut state, *check_passes);
                    let observations = observe(seen);
                    judge(&state, Round { claim: *kind, tree: Digest([*tree; 32]), observations: &observations }, review).ok()
                }
                Step::TodoDone(task) => request_verification(&state, TaskId(*task)),
                Step::Operator(target, action) => control(&state, Some(*target), *action, "").ok(),
                Step::Continue => Some(Change::Started),
            };
            if let Some(change) = change {
                apply(&mut state, change);
            }
            prop_assert_eq!(state.is_complete(), deserves_completion(step) && !withheld, "{:#?}", state);
            prop_assert_eq!(state.published().complete, state.status == Status::Complete);
            if state.is_complete() {
                break;
            }
        }
    }
}

/// A contract whose one criterion has a check, so that no review is needed.
fn contracted(require: Option<Requirement>) -> WorkState {
    let mut state = WorkState::default();
    let given = GivenTerms { no_review: true, require, ..GivenTerms::default() };
    apply(&mut state, Change::Requested { prompt: "Go".into(), workspace: "/w".into(), mode: Mode::Pursuit, given });
    apply(&mut state, Change::Started);
    let plan = r#"{"tasks":[{"text":"A","criteria":[{"text":"B","check":{"command":"make test"}}]}]}"#;
    let draft = Draft::given(&state.requests[0]).with_plan(&state, &serde_json::from_str(plan).unwrap(), true);
    let change = draft.unwrap().freeze(&state, Baseline::new(Digest([0; 32]), vec![]), vec![]).unwrap();
    apply(&mut state, change);
    state
}

#[derive(Debug, Clone)]
struct UnreviewedRound {
    gives_up: bool,
    check_passes: Option<bool>,
    tree: u8,
    grade: Grade,
    /// Of a rule that belongs to no check.
    other_rule: RuleOutcome,
    is_paused: bool,
}

fn unreviewed_rounds() -> impl Strategy<Value = UnreviewedRound> {
    use RuleOutcome::{Held, NeedsApproval, NotApplied, Refused};
    use prop::bool::weighted;
    use prop::sample::select;
    let grades = select(vec![Grade::Untested, Grade::Tested, Grade::Checked]);
    let outcomes = select(vec![Held, Held, NotApplied, NeedsApproval, Refused]);
    let passes = prop::option::weighted(0.9, weighted(0.7));
    (weighted(0.1), passes, select(vec![1, 1, 1, 2]), grades, outcomes, weighted(0.1)).prop_map(
        |(gives_up, check_passes, tree, grade, other_rule, is_paused)| UnreviewedRound {
            gives_up,
            check_passes,
            tree,
            grade,
            other_rule,
            is_paused,
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 600, ..ProptestConfig::default() })]

    #[test]
    fn unreviewed_work_completes_exactly_when_the_proof_bears_it_out(
        require in prop::option::of(prop::sample::select(vec![Requirement::Tested, Requirement::Checked])),
        rounds in prop::collection::vec(unreviewed_rounds(), 1..8),
    ) {
        let mut state = contracted(require);
        for round in &rounds {
            apply(&mut state, Change::Started);
            claim_with(&mut state, round.check_passes, |proof| {
                proof.rules = vec![report(Rule::Findings, round.other_rule)];
                proof.rules.extend((round.grade == Grade::Checked).then(|| report(Rule::UndoControl, RuleOutcome::Held)));
                proof.rules.extend((round.grade == Grade::Tested).then(|| report(Rule::NewTests, RuleOutcome::Held)));
                if round.other_rule == RuleOutcome::NeedsApproval {
                    ask_approval(proof, &["test_x"]);
                }
            });
            if round.is_paused {
                operate(&mut state, Target::Task(TaskId(1)), Control::Pause).unwrap();
            }
            let change = judge_by_checks(&state, Digest([round.tree; 32]), round.gives_up.then_some("no key"));
            apply(&mut state, change);

            let is_enough = match require {
                Some(Requirement::Checked) => round.grade == Grade::Checked,
                Some(Requirement::Tested) => round.grade != Grade::Untested,
                _ => true,
            };
            let deserves = !round.gives_up && !round.is_paused && round.check_passes == Some(true) && round.tree == 1
                && matches!(round.other_rule, RuleOutcome::Held | RuleOutcome::NotApplied) && is_enough;
            prop_assert_eq!(state.grade(), deserves.then_some(round.grade), "{:#?}", state);
            prop_assert_eq!(state.is_complete(), deserves);
            if state.is_complete() {
                break;
            }
            if round.is_paused {
                operate(&mut state, Target::Task(TaskId(1)), Control::Resume).unwrap();
            }
        }
    }
}
