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
            ("inputs.contract", "pursuits/a b.json"),
            ("inputs.flags", "--allow-write\n--max-steps 9"),
            ("inputs.working-directory", "project"),
            ("github.job", "pursue"),
            ("toJSON(matrix)", "{}"),
        ],
    );
    job.run(&steps_of("pursue")).assert_ok();
    job.run(&definition("action.yml")["runs"]["steps"]).assert_ok();

    assert!(world.exists("project/set-up"));
    assert_eq!(job.expressions["steps.pursue.outputs.status"], "complete");
    let results = job.expand(definition("action.yml")["outputs"]["results"]["value"].as_str().unwrap());
    assert!(world.read(format!("{results}/changes.patch")).contains("+hello"));
    assert!(world.read(format!("{results}/junit.xml")).contains("notes.txt says hello"));
    let verify = "ssh-keygen -Y verify -n jeden -f ../signers -I ci -s \"$R.sig\" < \"$R\"";
    world.set("R", format!("{results}/receipt.json"));
    world.sh(&format!("echo \"ci $(cat ../key.pub)\" > ../signers && {verify}")).assert_ok();
}
