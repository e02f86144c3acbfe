//! A drill that kills pursuits, `undo`, `apply` and `prune` while a user goes on editing. After each kill and one more
//! invocation, all that the user wrote must be there, and nothing of the killed process.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::*;

const RUN: [&str; 4] = ["--allow-write", "--allow-command", "--max-rounds", "3"];
const CHECK: &str = "grep -q fixed work/state";
const CHANGE: &str = "cd work && echo fixed > state && rm -rf old && mkdir -p new && for n in 1 2 3 4 5 6 7 8; do echo $n > new/$n; done";
const TRIES: usize = 6;
const SESSION_FILES: [&str; 11] = [
    "state.json",
    "pruned.json",
    "transcript.jsonl",
    "completion.json",
    "conditions.json",
    "extensions.json",
    "append.lock",
    "run.lock",
    "pulse",
    "store",
    "artifacts",
];

/// Files by path, with their content.
type Files = BTreeMap<PathBuf, Vec<u8>>;

struct Drill {
    world: World,
    rng: Rng,
    /// All that the user has written.
    own: Files,
    /// The folder that the sessions work on, before and after their work.
    before: Files,
    after: Files,
    /// How long each kind of command took when it was last left alone.
    durations: BTreeMap<&'static str, Duration>,
    kills: Vec<&'static str>,
}

/// Returns the command of each kill that came before the command's end. Panics if anything is lost or left over.
pub fn drill(seed: u64) -> Vec<&'static str> {
    let mut drill = Drill::new(seed);
    let in_place = drill.pursue(&[]);
    drill.undo_and_redo(&in_place);
    drill.reset();
    let isolated = drill.pursue(&["--isolate"]);
    drill.apply(&isolated);
    drill.prune(&in_place);
    drill.kills
}

impl Drill {
    fn new(seed: u64) -> Self {
        let world = World::new();
        world.set("TMPDIR", world.root.join("tmp")).given("work/state", "broken\n").given("mine/diary", "");
        world.sh("mkdir ../tmp work/old && cd work/old && touch 1 2 3 4 5 6 7 8").assert_ok();
        world.git_init().script(&plan(["the state is fixed"]), []).endpoint.script("execution", [step(next_step)]);
        let (own, before) = (files(&world.path("mine")), files(&world.path("work")));
        let (rng, after, durations, kills) = (Rng::with_seed(seed), Files::new(), BTreeMap::new(), Vec::new());
        let mut drill = Self { world, rng, own, before, after, durations, kills };

        // An undisturbed pursuit shows what the work is, and how long it takes.
        let started = Instant::now();
        drill.world.pursue(&[&RUN[..], &["--check", CHECK]].concat()).assert_complete();
        drill.durations.insert("pursue", started.elapsed());
        drill.after = drill.work();
        drill.reset();
        drill
    }

    fn work(&self) -> Files {
        files(&self.world.path("work"))
    }

    fn reset(&self) {
        fs::remove_dir_all(self.world.path("work")).unwrap();
        for (path, content) in &self.before {
            self.world.given(Path::new("work").join(path), content);
        }
    }

    /// Returns the outcome of a command that ended before its kill. The first of each kind is left alone.
    fn run_or_kill(&mut self, kind: &'static str, arguments: &[&str]) -> Option<Outcome> {
        let (started, mut running) = (Instant::now(), self.world.spawn(arguments));
        let delay = self.durations.get(kind).map_or(PATIENCE, |usual| usual.mul_f64(self.rng.f64()));
        while started.elapsed() < delay && !running.has_ended() {
            sleep(Duration::from_micros(200));
        }
        let outcome = running.stop(Signal::KILL);
        if outcome.code >= 0 {
            self.durations.entry(kind).or_insert(started.elapsed());
            self.assert_nothing_is_lost();
            return Some(outcome);
        }
        self.kills.push(kind);
        self.edit_as_the_user();
        self.assert_nothing_is_left_over();
        self.assert_nothing_is_lost();
        None
    }

    fn edit_as_the_user(&mut self) {
        let line = format!("{}\n", self.rng.u64(..));
        for name in ["diary".to_owned(), format!("note-{}", self.kills.len())] {
            let content = self.own.entry(name.as_str().into()).or_default();
            content.extend(line.bytes());
            self.world.given(Path::new("mine").join(name), content);
        }
    }

    fn assert_nothing_is_lost(&self) {
        assert_eq!(files(&self.world.path("mine")), self.own);
    }

    fn assert_nothing_is_left_over(&self) {
        // A killed jeden's commands take a moment to end, and may write until they have.
        wait_until("its commands have ended", || !is_working_in(&self.world.root));
        let listed = self.world.jeden(&["sessions", "--json"]).assert_ok();
        assert_eq!(listed.json()["skipped"], json!([]), "{listed:?}");

        let home = self.world.home.join(".jeden");
        let mut left = [names(&self.world.root.join("tmp")), names(&home.join("running"))].concat();
        let mut worktrees = Vec::new();
        for folder in names(&home.join("sessions")) {
            let is_expected = |name: &str| SESSION_FILES.contains(&name) || name.starts_with("receipt-");
            left.extend(names(&folder).into_iter().filter(|path| !is_expected(&name_of(path))));
            left.extend(names(&folder.join("store")).into_iter().filter(|path| !name_of(path).ends_with(".pack")));
            match fs::read(folder.join("state.json")) {
                Ok(state) if !name_of(&folder).starts_with('.') => {
                    let state: Value = serde_json::from_slice(&state).unwrap();
                    worktrees.extend(state["isolation"]["branch"].as_str().map(name_of));
                }
                _ if folder.join("receipt-r1.json").exists() && !folder.join("store").exists() => {}
                _ => left.push(folder),
            }
        }
        let standing = names(&home.join("worktrees"));
        left.extend(names(&self.world.path(".git/worktrees")).into_iter().skip(standing.len()));
        left.extend(standing.into_iter().filter(|path| !worktrees.contains(&name_of(path))));
        let is_draft = |path: &PathBuf| name_of(path).contains("tmp") || name_of(path).ends_with(".lock");
        left.extend([names(&home), names(&self.world.path(".git"))].concat().into_iter().filter(is_draft));
        left.extend(self.work().into_keys().filter(is_draft));
        assert_eq!(left, Vec::<PathBuf>::new(), "after a kill of {:?}", self.kills.last());
    }

    /// Kills a pursuit and its continuations, and returns its session once it is complete.
    fn pursue(&mut self, flags: &[&str]) -> String {
        let earlier = self.world.sessions();
        let start = [&["pursue", "Do the work", "--json", "--check", CHECK], flags, &RUN].concat();
        let resume = [&["todo", "continue", "--json"][..], &RUN].concat();
        let has_request = |world: &World| {
            let new = world.sessions().pop().filter(|session| !earlier.contains(session));
            new.is_some_and(|session| session.join("completion.json").exists())
        };
        for tries in 1.. {
            let arguments = if has_request(&self.world) { &resume } else { &start };
            let ended = match tries <= TRIES {
                true => self.run_or_kill("pursue", arguments),
                false => Some(self.world.jeden(arguments)),
            };
            match ended {
                // The verdict came before the kill, and does not cover what the user wrote after it.
                Some(outcome) if outcome.json()["blocker"]["operation"] == "verdict" => return outcome.session_id(),
                Some(outcome) => return outcome.assert_complete().session_id(),
                None => {}
            }
        }
        unreachable!()
    }

    fn undo_and_redo(&mut self, session: &str) {
        let (undo, redo) = (["undo", "--session", session], ["undo", "--redo", "--session", session]);
        // What a killed step wrote in its last moments is left, so the first undo shows how far an undo goes.
        self.run_or_kill("undo", &undo);
        let undone = self.work();
        let is_known = |(path, content): (&PathBuf, &Vec<u8>)| {
            [&self.before, &self.after].iter().any(|side| side.get(path) == Some(content))
        };
        assert!(undone.iter().all(is_known), "{undone:?}");
        for _ in 0..2 * TRIES {
            let is_undone = self.work() == undone;
            self.run_or_kill("undo", if is_undone { &redo } else { &undo });
            assert!([&undone, &self.after].contains(&&self.work()), "it is half undone: {:?}", self.work());
        }
    }

    fn apply(&mut self, session: &str) {
        for _ in 0..2 * TRIES {
            self.reset();
            let ended = self.run_or_kill("apply", &["apply", "--session", session]).map(Outcome::assert_ok);
            let work = self.work();
            assert!(work == self.after || ended.is_none() && work == self.before, "it is half applied: {work:?}");
        }
    }

    /// Prunes copies of a finished session around one that is open, which must stay whole.
    fn prune(&mut self, finished: &str) {
        self.reset();
        let open = self.world.pursue(&["--allow-write", "--max-steps", "1"]).assert_open();
        let patch = |world: &World| world.jeden(&["diff", "--session", &open.session_id()]).assert_ok().stdout;
        let expected = patch(&self.world);
        assert_contains(&expected, "work/greeting");
        let receipts = |world: &World| world.sh("cat ~/.jeden/sessions/2*/receipt-*").stdout;
        let signed = receipts(&self.world);
        self.world.set("FINISHED", finished).sh("cp -r ~/.jeden/sessions/$FINISHED ../spare").assert_ok();
        // Views are a cache that an open session may keep.
        let _ = fs::remove_dir_all(open.session().join("views"));
        for round in 0..2 * TRIES {
            // The first round measures how long it takes, and leaves the worktree for a later one.
            let limit = if round == 0 { "1d" } else { "0s" };
            let copy = format!("cd ~/.jeden/sessions; cp -r ../../../spare 1-{round}; touch -d 2001-01-01 1-{round}/*");
            self.world.sh(&copy).assert_ok();
            self.run_or_kill("prune", &["prune", "--older-than", limit]).map(Outcome::assert_ok);
            assert_eq!((patch(&self.world), receipts(&self.world)), (expected.clone(), signed.clone()));
        }
    }
}

/// An executor that repeats a step until it has seen it succeed.
fn next_step(request: &Request) -> Step {
    let results = request.tool_results();
    let has_greeted = results.iter().any(|result| !result.contains(drills::INTERRUPTED_CALL));
    match results.last() {
        Some(last) if last.contains("all changed") => done(),
        _ if has_greeted => shell(&format!("echo hello > work/greeting && {CHANGE} && echo all changed")),
        _ => write("work/greeting", "hello\n"),
    }
}

fn is_working_in(folder: &Path) -> bool {
    let is_inside = |process: &PathBuf| fs::read_link(process.join("cwd")).is_ok_and(|cwd| cwd.starts_with(folder));
    names(Path::new("/proc")).iter().any(is_inside)
}

fn names(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|item| item.path()).collect()
}

fn name_of(path: impl AsRef<Path>) -> String {
    path.as_ref().file_name().unwrap().to_string_lossy().into_owned()
}

fn files(root: &Path) -> Files {
    let (mut found, mut waiting) = (Files::new(), names(root));
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            waiting.extend(names(&path));
        } else {
            found.insert(path.strip_prefix(root).unwrap().to_owned(), fs::read(&path).unwrap());
        }
    }
    found
}
