//! Hidden checks and the exam.

use super::*;

const LARGE: &str = "    def test_large(self):\n        self.assertEqual(add(90210, 1), 90211)\n";
const UNASKED: &str = "    def test_unasked(self):\n        self.assertEqual(add('1', 2), 3)\n";

fn exam(path: &str, tests: &str) -> Step {
    let content = format!("import unittest\nfrom calc import add\nclass Exam(unittest.TestCase):\n{tests}");
    say(json!({
        "files": [{"path": path, "content": content}],
        "command": "python3 -m unittest -v exam_calc",
        "interface": ["calc.add(a, b)"],
        "conflicts": ["test_identity may be wrong"],
    }))
}

fn sit(world: &World, source: &str, exams: Vec<Step>, struck: &'static [&str]) -> Outcome {
    let review = step(move |shown| {
        let mut review = approval(&adds(), &shown.observations());
        review["struck"] = struck.iter().map(|test| json!({"test": test, "explanation": "Not asked for."})).collect();
        say(review)
    });
    world.script(&adds(), writes(world, &[("calc.py", source)]));
    world.endpoint.script("exam", exams).script("review", [review]);
    world.pursue(&["--allow-write", "--allow-command", "--exam", "--max-rounds", "2"])
}

#[test]
fn the_exam_catches_a_lookup_table_and_shows_the_executor_only_its_interface() {
    let world = calculator();
    sit(&world, LOOKUP, vec![exam("exam_calc.py", LARGE)], &[]).assert_open();
    let told = world.endpoint.last("execution").text();
    ["calc.add(a, b)", "test_identity may be wrong"].iter().for_each(|piece| assert_contains(&told, piece));
    ["90210", "test_large"].iter().for_each(|piece| assert_lacks(&told, piece));
    assert_contains(world.endpoint.last("review").text(), "90210");
    assert!(!world.exists("exam_calc.py"));
}

#[test]
fn an_exam_that_overwrites_a_file_or_already_passes_is_refused() {
    let world = calculator();
    let toothless = exam("exam_calc.py", "    def test_nothing(self):\n        pass\n");
    let outcome = sit(&world, FIXED, vec![exam("calc.py", LARGE), toothless], &[]).assert_ends(exit::BLOCKED);
    assert_contains(world.endpoint.last("exam").last(), "would overwrite calc.py");
    assert_contains(outcome.blocker(), "passes before any work");
}

#[test]
fn the_unstruck_tests_decide_and_the_receipt_lists_the_strike() {
    let tests = format!("{LARGE}{UNASKED}");
    sit(&calculator(), LOOKUP, vec![exam("exam_calc.py", &tests)], &["test_unasked"]).assert_open();

    let world = calculator();
    let summary = sit(&world, FIXED, vec![exam("exam_calc.py", &tests)], &["test_unasked"]).assert_complete().json();
    assert_eq!(summary["assurance"], "checked");
    let receipt = summary["receipt"].as_str().unwrap();
    assert_eq!(
        world.read_json(receipt)["predicate"]["requests"][0]["struck"][0]["test"],
        "exam_calc.Exam.test_unasked"
    );
    world.jeden(&["verify", receipt, "--rerun"]).assert_ok();
}

#[test]
fn an_exam_struck_whole_proves_nothing() {
    let outcome = sit(&calculator(), FIXED, vec![exam("exam_calc.py", UNASKED)], &["test_unasked"]).assert_complete();
    assert_eq!(outcome.json()["assurance"], "reviewed");
}

#[test]
fn a_hidden_folder_inside_the_workspace_stays_hidden_and_out_of_the_receipts_tree() {
    let world = calculator();
    world.given("held/large.py", "from calc import add\nassert add(90210, 1) == 90211\n");
    let flags = ["--allow-command", "--hidden-dir", "held", "--hidden-check", "python3 large.py"];
    assert_lacks(attempt(&world, &[("calc.py", LOOKUP)], UNITTEST, &flags).assert_open().blocker(), "large");

    let summary = attempt(&world, &[("calc.py", FIXED)], UNITTEST, &flags).assert_complete().json();
    let receipt = summary["receipt"].as_str().unwrap();
    world.jeden(&["verify", receipt, "--rerun"]).assert_code(exit::FAILED).assert_says("with --hidden-dir");
    world.jeden(&["verify", receipt, "--rerun", "--hidden-dir", "held"]).assert_ok().assert_says("large.py` passes");
}
