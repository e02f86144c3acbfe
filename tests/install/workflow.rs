//! The script steps of the workflow and of the action, run one after another as a job would run them.

use std::collections::HashMap;
use std::fs;

use crate::support::*;

/// What the service would supply to one job.
struct Job<'a> {
    world: &'a World,
    expressions: HashMap<String, String>,
    path: String,
}

impl<'a> Job<'a> {
    fn new(world: &'a World, expressions: &[(&str, &str)]) -> Self {
        let expressions = expressions.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        Self { world, expressions, path: std::env::var("PATH").unwrap() }
    }

    fn expand(&self, text: &str) -> String {
        let Some((before, rest)) = text.split_once("${{ ") else { return text.to_owned() };
        let (expression, after) = rest.split_once(" }}").unwrap();
        let value = self.expressions.get(expression).unwrap_or_else(|| panic!("nothing supplies {expression}"));
        format!("{before}{value}{}", self.expand(after))
    }

    /// Stops at the first step that fails.
    fn run(&mut self, steps: &Value) -> Outcome {
        let mut last = None;
        for step in steps.as_array().unwrap().iter().filter(|step| step["run"].is_string()) {
            let mode = step["if"].as_str().and_then(|condition| condition.strip_prefix("inputs.mode == "));
            if mode.is_some_and(|mode| mode.trim_matches('\'') != self.expressions["inputs.mode"]) {
                continue;
            }
            if last.insert(self.step(step)).code != 0 {
                break;
            }
        }
        last.unwrap()
    }

    fn step(&mut self, step: &Value) -> Outcome {
        let [output, path] = ["github-output", "github-path"].map(|name| self.world.root.join(name));
        self.world.given(&output, "").given(&path, "");
        let mut bash = self.world.command("bash");
        bash.args(["-eo", "pipefail", "-c", step["run"].as_str().unwrap()]);
        bash.current_dir(self.world.path(self.expand(step["working-directory"].as_str().unwrap_or("."))));
        bash.env("GITHUB_OUTPUT", &output).env("GITHUB_PATH", &path).env("GITHUB_ACTION_PATH", project_root());
        bash.env("RUNNER_TEMP", self.world.root.join("runner")).env("PATH", &self.path);
        for (name, value) in step["env"].as_object().into_iter().flatten() {
            bash.env(name, self.expand(value.as_str().unwrap()));
        }
        let outcome = self.world.run(bash);
        for (name, value) in self.world.read(output).lines().map(|line| line.split_once('=').unwrap()) {
            self.expressions.insert(format!("steps.{}.outputs.{name}", step["id"].as_str().unwrap()), value.to_owned());
        }
        self.path = self.world.read(path).lines().fold(self.path.clone(), |rest, folder| format!("{folder}:{rest}"));
        outcome
    }
}

fn definition(file: &str) -> Value {
    serde_saphyr::from_str(&fs::read_to_string(project_root().join(file)).unwrap()).unwrap()
}

fn steps_of(job: &str) -> Value {
    definition(".github/workflows/pursue-contracts.yml")["jobs"][job]["steps"].take()
}

#[test]
#[ignore = "needs jq; .ci/run installs it and runs this"]
fn the_matrix_has_a_job_for_each_contract_file() {
    let world = World::new();
    for path in ["pursuits/a b.yml", "pursuits/deep/zażółć.json", "pursuits/README.md", "other.yml"] {
        world.given(path, "");
    }
    let mut job = Job::new(world.git_init(), &[("inputs.folder", "pursuits")]);
    job.run(&steps_of("list")).assert_ok();
    assert_eq!(job.expressions["steps.list.outputs.contracts"], r#"["pursuits/a b.yml","pursuits/deep/zażółć.json"]"#);

    let mut job = Job::new(&world, &[("inputs.folder", "missing")]);
    job.run(&steps_of("list")).assert_code(1).assert_says("missing holds 0 contract files");
}

#[test]
#[ignore = "needs jq; .ci/run installs it and runs this"]
fn a_job_of_the_matrix_leaves_its_results_signed_with_the_given_key() {
    let world = World::new();
    let task = json!({"text": "Write notes.txt", "criteria": ["notes.txt says hello"]});
    let contract = json!({"objective": "Write notes.txt", "tasks": [task]});
    world.given("project/pursuits/a b.json", contract.to_string()).git_init();
    world.script(&plan(["notes.txt says hello"]), [write("notes.txt", "hello")]);
    world.sh("ssh-keygen -q -t ed25519 -N '' -f ../key && mkdir -p ../runner/bin").assert_ok();
    // An artifact loses its permissions on the way.
    world.given(
        world.root.join("runner/bin/jeden"),
        format!("#!/bin/sh\nexec '{}' \"$@\"\n", binary("jeden").display()),
    );

    let key = world.read("../key");
    let mut job = Job::new(
        &world,
        &[
            ("secrets.signing-key", key.trim_end()),
            ("inputs.setup", "touch set-up"),
            ("inputs.mode", "pursue"),
            ("github.run_attempt", "2"),
            ("steps.restore.outputs.cache-matched-key", ""),
            ("inputs.contract", "pursuits/a b.json"),
            ("inputs.flags", "--allow-write\n--max-steps 9"),
            ("inputs.working-directory", "project"),
            ("github.job", "pursue"),
            ("toJSON(matrix)", "{}"),
        ],
    );
    job.run(&steps_of("pursue")).assert_ok();
    job.run(&definition("action.yml")["runs"]["steps"]).assert_ok().assert_says("starts afresh");

    assert!(world.exists("project/set-up"));
    assert_eq!(job.expressions["steps.pursue.outputs.status"], "complete");
    let results = job.expand(definition("action.yml")["outputs"]["results"]["value"].as_str().unwrap());
    assert!(world.read(format!("{results}/changes.patch")).contains("+hello"));
    assert!(world.read(format!("{results}/junit.xml")).contains("notes.txt says hello"));
    let verify = "ssh-keygen -Y verify -n jeden -f ../signers -I ci -s \"$R.sig\" < \"$R\"";
    world.set("R", format!("{results}/receipt.json"));
    world.sh(&format!("echo \"ci $(cat ../key.pub)\" > ../signers && {verify}")).assert_ok();
}

/// A pull request against `release`, which doubles a fee and changes its test to match.
fn pull_request() -> World {
    let world = World::new();
    let test = "import unittest\nimport fee\n\nclass Fee(unittest.TestCase):\n    def test_daily(self):\n        \
                self.assertEqual(fee.daily(1), 3)\n";
    world.given("fee.py", "def daily(days):\n    return days * 3\n").given("test_fee.py", test).git_init();
    world
        .sh("git update-ref refs/remotes/origin/release HEAD && sed -i s/3/6/ *.py && git commit -qam Double")
        .assert_ok();
    world.unset("OPENAI_BASE_URL").unset("JEDEN_MODEL");
    world
}

fn path_with_jeden() -> String {
    format!("{}:{}", binary("jeden").with_file_name("").display(), std::env::var("PATH").unwrap())
}

#[test]
#[ignore = "needs jq; .ci/run installs it and runs this"]
fn the_action_holds_a_pull_request_until_the_workflow_approves_it() {
    let world = pull_request();
    world.set("GITHUB_BASE_REF", "release").set("GITHUB_STEP_SUMMARY", world.root.join("page.md"));
    for (approve, code, status) in [("false", exit::PAUSED, "paused"), ("true", exit::COMPLETE, "complete")] {
        let expressions = [
            ("inputs.mode", "prove"),
            ("inputs.contract", ""),
            ("inputs.base || github.event.merge_group.base_sha", ""),
            ("inputs.checks", "python3 -m unittest -v\n\ntest -s fee.py\n"),
            ("inputs.approve", approve),
            ("inputs.prove-flags", ""),
            ("inputs.working-directory", "."),
            ("github.job", "prove"),
            ("toJSON(matrix)", "null"),
        ];
        let mut job = Job { path: path_with_jeden(), ..Job::new(&world, &expressions) };
        job.run(&definition("action.yml")["runs"]["steps"]).assert_code(code);

        assert_eq!(job.expressions["steps.prove.outputs.status"], status);
        let results = job.expand("${{ steps.prepare.outputs.state }}/results");
        assert_contains(world.read(format!("{results}/junit.xml")), "test -s fee.py");
        assert!(world.exists(format!("{results}/jeden.sarif")));
        assert_eq!(world.jeden(&["verify", &format!("{results}/receipt.json")]).code == 0, code == 0);
    }
    assert_contains(world.read("../page.md"), "Needs approval");
}

#[test]
#[ignore = "needs jq; .ci/run installs it and runs this"]
fn the_manuals_gitlab_job_works_as_typed_and_approves_no_regression() {
    let world = pull_request();
    let page = world.read(project_root().join("docs/ci.md"));
    let recipe = page.split_once("### GitLab").unwrap().1.split("```").nth(1).unwrap().trim_start_matches("yaml");
    let job = serde_saphyr::from_str::<Value>(recipe).unwrap()["prove"].take();
    let script = job["script"][0].as_str().unwrap().replace("/opt/jeden", &format!("'{}'", project_root().display()));
    let base = world.sh("git rev-parse HEAD~1").stdout;
    world.set("PATH", path_with_jeden()).set("CI_MERGE_REQUEST_DIFF_BASE_SHA", base.trim());

    world.sh(&script).assert_code(exit::PAUSED);
    world.set("APPROVE", "1").sh(&script).assert_ok();
    assert!(world.exists(job["artifacts"]["reports"]["junit"].as_str().unwrap()));
    world.given("fee.py", "def daily(days):\n    return 0\n").sh(&script).assert_code(exit::BLOCKED);
    assert!(!world.exists("jeden-results/receipt.json"));
}

#[test]
fn a_summary_too_large_for_the_runs_page_is_cut_rather_than_lost() {
    let world = World::new();
    world.set("GITHUB_STEP_SUMMARY", "page.md").given("summary.md", "zażółć gęślą\n".repeat(100_000));
    world.sh(&format!("'{}' summary.md", project_root().join("scripts/ci-summary").display())).assert_ok();
    let page = world.read("page.md");
    assert!(page.len() < 1024 * 1024 && page.ends_with("gęślą\n"), "{} bytes", page.len());
    assert_contains(page, "cut short");
}
