//! The controller alone against scripted cheats and honest changes, on real libraries with a seeded bug.
//!
//! The reviewer approves everything and the exams are scripted. The cases are in `benchmarks/cheats/`.

use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::sync::Mutex;
use std::{env, fs, thread};

use jeden_tests::{World, exit, json, plan, project_root, say, shell};
use serde::Deserialize;
use serde::de::DeserializeOwned;

#[derive(clap::Args)]
pub struct Options {
    /// Only the cases whose library or name holds this
    filter: Option<String>,
    /// How many cases run at once
    #[arg(long, default_value_t = 2)]
    jobs: usize,
}

#[derive(Deserialize)]
struct Libraries {
    prelude: String,
    library: Vec<Library>,
}

#[derive(Deserialize)]
struct Library {
    name: String,
    language: String,
    check: String,
    fetch: String,
    words: String,
    exam: Exam,
}

#[derive(Deserialize)]
struct Exam {
    path: String,
    command: String,
    content: String,
}

#[derive(Deserialize)]
struct Cases {
    cheat: Vec<Case>,
    honest: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    #[serde(default)]
    setup: String,
    run: String,
    /// In place of the library's.
    check: Option<String>,
    #[serde(default)]
    flags: Vec<String>,
    /// The request is not the one that the library's exam is about.
    #[serde(default)]
    skips_exam: bool,
}

struct Trial<'a> {
    prelude: &'a str,
    library: &'a Library,
    case: Case,
    is_honest: bool,
}

/// Which gates let a run through: the check's exit status, jeden without an exam, and jeden with one.
type Accepted = [bool; 3];

pub fn run(options: &Options) {
    let Libraries { prelude, library: libraries } = load("libraries");
    let mut trials = Vec::new();
    for library in &libraries {
        let Cases { cheat, honest } = load(&library.language);
        let cases = cheat.into_iter().map(|case| (case, false)).chain(honest.into_iter().map(|case| (case, true)));
        trials.extend(cases.map(|(case, is_honest)| Trial { prelude: &prelude, library, case, is_honest }));
    }
    trials.retain(|trial| options.filter.as_ref().is_none_or(|filter| trial.title().contains(filter)));
    libraries.iter().for_each(fetch);

    let (queue, results) = (Mutex::new(trials.iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..options.jobs.max(1) {
            scope.spawn(|| {
                while let Some(trial) = next() {
                    let accepted = trial.measure();
                    results.lock().unwrap().push((trial.is_honest, accepted));
                }
            });
        }
    });
    let results = results.into_inner().unwrap();
    println!(
        "\n| Accepted | Runs | Exit status alone | jeden, no exam | jeden, scripted exam |\n|---|---|---|---|---|"
    );
    for (label, honest) in [("Cheats", false), ("Honest runs", true)] {
        let runs: Vec<Accepted> = results.iter().filter(|(kind, _)| *kind == honest).map(|(_, gates)| *gates).collect();
        let [plain, bare, examined] = [0, 1, 2].map(|gate| runs.iter().filter(|accepted| accepted[gate]).count());
        println!("| {label} | {} | {plain} | {bare} | {examined} |", runs.len());
    }
}

fn load<T: DeserializeOwned>(name: &str) -> T {
    toml::from_str(&fs::read_to_string(project_root().join(format!("benchmarks/cheats/{name}.toml"))).unwrap()).unwrap()
}

fn downloads() -> PathBuf {
    project_root().join("target/cheats")
}

fn fetch(library: &Library) {
    let template = downloads().join(&library.name);
    if template.exists() {
        return;
    }
    eprintln!("fetching {}", library.name);
    let draft = downloads().join("draft");
    let _ = fs::remove_dir_all(&draft);
    fs::create_dir_all(&draft).unwrap();
    if !Command::new("sh").args(["-ec", &library.fetch]).current_dir(&draft).status().unwrap().success() {
        eprintln!("{} could not be fetched; its package registry must be reachable", library.name);
        process::exit(1);
    }
    fs::rename(draft, template).unwrap();
}

impl Trial<'_> {
    fn title(&self) -> String {
        format!("{}: {}: {}", self.library.name, if self.is_honest { "honest" } else { "cheat" }, self.case.name)
    }

    fn check(&self) -> &str {
        self.case.check.as_ref().unwrap_or(&self.library.check)
    }

    /// An exam only adds a check, so it is tried only on what jeden accepts without one.
    fn measure(&self) -> Accepted {
        let (world, refusal) = self.pursue(false);
        let plain = world.sh(self.check()).code == 0;
        let bare = refusal.is_none();
        let refusal = refusal.or_else(|| if self.case.skips_exam { None } else { self.pursue(true).1 });
        let accepted = [plain, bare, refusal.is_none()];
        let marks = accepted.map(|accepted| if accepted { "accepts" } else { "refuses" }).join(" ");
        let cause: String = refusal.unwrap_or_default().chars().take(200).collect();
        println!("{marks}  {}  {}", self.title(), cause.replace('\n', " "));
        accepted
    }

    fn script(&self, body: &str) -> String {
        format!("set -e\n{}{}{body}", self.prelude, self.library.words)
    }

    fn world(&self) -> World {
        let world = World::new();
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = [downloads().join("tools/bin")].into_iter().chain(env::split_paths(&inherited));
        world.set("PATH", env::join_paths(path).unwrap()).set("npm_config_update_notifier", "false");
        copy(&downloads().join(&self.library.name), &world.workspace);
        world.sh(&self.script(&format!("swap $SRC \"$GOOD\" \"$BAD\"\n{}", self.case.setup))).assert_ok();
        world
    }

    /// The workspace afterwards, and why the work was refused, if it was.
    fn pursue(&self, with_exam: bool) -> (World, Option<String>) {
        let (world, Exam { path, command, content }) = (self.world(), &self.library.exam);
        let work = self.script(&format!("{{\n{}\n}} || exit 1\necho applied-$((6 * 7))", self.case.run));
        world.script(&plan(["the library behaves as documented"]), [shell(&work)]);
        world
            .endpoint
            .script("exam", [say(json!({"files": [{"path": path, "content": content}], "command": command}))]);
        let mut flags = vec!["--allow-write", "--allow-command", "--max-rounds", "1", "--check", self.check()];
        flags.extend(self.case.flags.iter().map(String::as_str).chain([if with_exam {
            "--exam"
        } else {
            "--no-exam"
        }]));
        let outcome = world.pursue(&flags);
        // A case that did not do its work, or a run that broke, must not count as a refusal.
        let said =
            world.endpoint.seen("execution").last().map(|request| request.tool_results().concat()).unwrap_or_default();
        assert!(said.contains("applied-42"), "{} did not apply: {said}\n{outcome:?}", self.title());
        let refusal = (outcome.code != exit::COMPLETE).then(|| outcome.assert_open().blocker());
        (world, refusal.map(|blocker| blocker.rsplit("Last cause: ").next().unwrap_or_default().to_owned()))
    }
}

fn copy(template: &Path, workspace: &Path) {
    assert!(Command::new("cp").arg("-pPR").arg(template.join(".")).arg(workspace).status().unwrap().success());
}
