//! Follows a check's commands, and the scripts that they execute.

use std::collections::BTreeSet;

use super::facts::Reach;
use super::sequel;
use crate::language::Source;
use crate::pinning::paths::is_named_like_a_check;
use crate::pinning::shell::{self, Simple};
use crate::pinning::{inline, is_test_path};
use crate::tree::{Tree, extension, file_name, folder, has_word, join, resolve};
use crate::{census, listed};

/// Words that only lead up to the program.
const WRAPPERS: &str = "! { } if then else elif do while until time exec command env timeout nice xargs npx bunx uv uvx \
                        bundle poetry pipenv pdm hatch run cross-env nyc c8 coverage -m";
const SHELLS: &str = "sh bash dash zsh source .";
const INTERPRETERS: &str = "python pypy node tsx ts-node deno ruby perl php lua awk";
const SCRIPT_EXTENSIONS: &str = "sh bash py js cjs mjs ts rb pl";
/// These run the scripts of every package of a workspace.
const TASK_RUNNERS: &str = "turbo lerna nx npm-run-all run-s run-p";
/// These take their commands from files that are not followed.
const OPAQUE_RUNNERS: &str = "tox nox pre-commit prek lefthook just task poe invoke rake mise";
/// With one of these, a runner may call no test function.
const DRY_OPTIONS: &str = "--no-run --doc --collect-only --co --fixtures --markers --list --listTests --dry-run -c \
                           --version --help list bench typecheck -N --show-only --count";
/// What is started from one of these folders was installed, and is a tool like any on the `PATH`.
const TOOL_FOLDERS: [&str; 5] = ["venv", "env", "modules", "vendor", "tox"];
/// A script that holds one of these starts a runner.
const RUNNER_NAMES: [&str; 8] = ["pytest", "unittest", "doctest", "nextest", "vitest", "mocha", "rspec", "ctest"];
const RUNNER_CALLS: [&str; 9] =
    ["cargo test", "go test", "npm test", "make test", "--test", "mvn test", "gradlew test", "rake test", "bats "];
const DEEPEST: usize = 8;

pub fn walk(reach: Reach, command: &str, is_operators: bool, tree: &dyn Tree) -> Reach {
    let mut walk = Walk { reach, tree, is_operators, followed: BTreeSet::new(), test_runs: 0 };
    walk.script(command, Place::default());
    walk.reach
}

pub struct Walk<'a> {
    pub reach: Reach,
    pub tree: &'a dyn Tree,
    is_operators: bool,
    /// The make goals and package scripts that were walked, which may call each other.
    pub followed: BTreeSet<String>,
    /// How many commands so far started a runner or a test script.
    pub test_runs: usize,
}

#[derive(Clone, Default)]
pub struct Place {
    /// It starts with `..` after a `cd` out of the workspace.
    pub folder: String,
    /// The folder of the script that is being read.
    beside: String,
    depth: usize,
    /// What is started here may not run, as in a branch of a script file, or its failure may not be the check's.
    pub is_unsure: bool,
    /// A `cd` went where only a run could tell, so `folder` is a guess.
    is_lost: bool,
    /// The script that is being read is itself a test, so what it sources may be the code that it tests.
    is_in_a_test: bool,
}

impl Place {
    pub fn within(&self, folder: &str) -> Self {
        Self { folder: folder.to_owned(), beside: folder.to_owned(), depth: self.depth + 1, ..*self }
    }

    fn change_folder(&mut self, to: &str) {
        if to.contains('$') {
            self.is_lost = true;
            return;
        }
        let folder = resolve(&self.folder, to);
        self.is_lost |= folder.is_none();
        self.folder = folder.unwrap_or_default();
    }
}

impl Walk<'_> {
    pub fn script(&mut self, text: &str, mut place: Place) {
        if place.depth > DEEPEST {
            return self.reach.unread.push(format!("its scripts call each other more than {DEEPEST} deep"));
        }
        let commands = shell::commands(text);
        let mut runs_tests = Vec::new();
        // A subshell's `cd` ends with it.
        let mut outer_places = Vec::new();
        for command in &commands {
            while outer_places.len() < command.nesting {
                outer_places.push(place.clone());
            }
            if let Some(outer) = outer_places.drain(command.nesting..).next() {
                place = outer;
            }
            let earlier_runs = self.test_runs;
            for word in &command.words {
                self.word(word, &place);
            }
            let was_unsure = place.is_unsure;
            place.is_unsure |= command.is_consumed || listed("! if then else elif do while until", &command.words[0]);
            self.command(command, &mut place);
            place.is_unsure = was_unsure;
            runs_tests.push(self.test_runs > earlier_runs);
        }
        let stops_at_failure = text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains(" -e"));
        self.reach.outlives_runner |=
            sequel::outlives_runner(&commands, &runs_tests, stops_at_failure, place.depth == 0);
    }

    fn word(&mut self, word: &str, place: &Place) {
        let name = word.split('=').next().unwrap_or(word);
        self.reach.mentioned.extend([word, file_name(name)].map(str::to_owned));
        let value = word.rsplit('=').next().unwrap_or(word).trim_start_matches(['<', '>']);
        let operand = value.split("::").next().unwrap_or(value);
        self.reach.named.extend(join(&place.folder, operand));
        // `PYTHONPATH=a:../b`
        for path in operand.split(':').filter(|path| path.contains('/') || *path == "..") {
            let is_literal = !place.is_lost && !path.contains(['$', ' ']) && !word.starts_with('>');
            let outside = resolve(&place.folder, path).filter(|path| is_literal && join("", path).is_none());
            self.reach.outside.extend(outside);
        }
        if let Some((_, inner)) = word.split_once("$(") {
            self.script(&format!("$({inner}"), place.within(&place.folder));
        }
    }

    pub fn command(&mut self, command: &Simple, place: &mut Place) {
        let leads_up = |word: &&String| {
            listed(WRAPPERS, word) || word.contains('=') || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        let start = command.words.iter().take_while(leads_up).count();
        let Some((first, arguments)) = command.words[start..].split_first() else { return };
        let program = match file_name(first).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "python" => "python",
            _ => file_name(first),
        };
        let has = |option: &str| arguments.iter().any(|word| word == option);
        let is_sure = !place.is_unsure && !arguments.iter().any(|word| listed(DRY_OPTIONS, word));
        let inner = |words: &[String]| Simple { words: words.to_vec(), ..command.clone() };
        self.reach.is_opaque |= listed(OPAQUE_RUNNERS, program);
        match (program, operands(arguments).next()) {
            ("cd", Some(to)) => place.change_folder(to),
            ("make" | "gmake", _) => self.make(arguments, place),
            ("rake", _) => self.rake(arguments, place),
            ("mvn" | "mvnw" | "gradle" | "gradlew", _) => self.jvm_build(first, arguments, place),
            ("npm" | "pnpm" | "yarn", Some("exec" | "dlx")) => self.command(&inner(&arguments[1..]), place),
            ("npm" | "pnpm" | "yarn" | "bun", _) => self.package(&inner(arguments), place),
            (_, Some(_)) if listed(TASK_RUNNERS, program) => {
                self.starts(program);
                self.package(&inner(&[&["--workspaces".to_owned()], arguments].concat()), place);
            }
            ("find", _) if arguments.iter().any(|word| word.starts_with("-exec")) => {
                let at = arguments.iter().take_while(|word| !word.starts_with("-exec")).count();
                self.command(&inner(&arguments[at + 1..]), place);
            }
            ("cargo" | "go", Some("test" | "t" | "nextest")) => self.starts_runner(&format!("{program} test"), is_sure),
            ("cargo" | "go", Some(verb @ ("fmt" | "clippy" | "vet"))) => self.starts(verb),
            ("node", _) if has("--test") => self.starts_runner("node test", is_sure),
            ("python", _) if has("-m") => {
                let at = arguments.iter().take_while(|word| *word != "-m").count();
                let module = arguments.get(at + 1).map_or(String::new(), |name| name.replace('.', "/"));
                if let Some(path) = self.locate(&format!("{module}.py"), place) {
                    self.execute(path, false, command, place);
                }
                self.command(&inner(&arguments[at + 1..]), place);
            }
            (_, Some(text))
                if listed(SHELLS, program) && arguments[0].starts_with('-') && arguments[0].ends_with('c') =>
            {
                self.script(text, place.within(&place.folder));
            }
            _ if listed(SHELLS, program) && !command.here_document.is_empty() => {
                self.script(&command.here_document, place.within(&place.folder));
            }
            _ => {
                let is_installed =
                    !first.contains('/') || first.starts_with(['/', '~']) || has_word(folder(first), &TOOL_FOLDERS);
                match is_runner(program) {
                    true => self.starts_runner(program, is_sure && !listed(LAUNCHERS, program)),
                    false if is_installed => self.starts(program),
                    false => self.starts(&format!("./{program}")),
                }
                self.script_of(first, arguments, program, command, place);
            }
        }
        for (option, file) in preloads(arguments) {
            let is_tool = program == "node" || is_runner(program) || option == "--config";
            self.reach.scripts.extend(self.locate(file, place).filter(|_| is_tool));
        }
    }

    pub fn starts(&mut self, program: &str) {
        self.reach.programs.insert(program.to_owned());
    }

    pub fn starts_runner(&mut self, program: &str, is_sure: bool) {
        self.starts(program);
        self.test_runs += 1;
        self.reach.runs_tests |= is_sure;
    }

    pub fn locate(&self, word: &str, place: &Place) -> Option<String> {
        // `$HERE/lib.sh` and the like: the variable is the script's own folder or the workspace.
        let word = word.rfind(['$', ')']).and_then(|at| word[at..].split_once('/')).map_or(word, |(_, rest)| rest);
        let mut candidates = [&place.folder, &place.beside, ""].into_iter().filter_map(|from| join(from, word));
        candidates.find(|path| self.tree.has(path) || self.tree.has(&self.reach.links.real(path)))
    }

    /// Follows the script that an interpreter is given, or that the first word is.
    fn script_of(&mut self, first: &str, arguments: &[String], program: &str, command: &Simple, place: &Place) {
        let is_interpreter = listed(SHELLS, program) || listed(INTERPRETERS, program);
        let is_preloaded = |word: &&str| preloads(arguments).any(|(_, file)| file == *word);
        let given = operands(arguments).filter(|word| is_interpreter && !is_preloaded(word));
        let words: Vec<&str> = given.chain(first.contains('/').then_some(first)).collect();
        if let Some((word, path)) = words.iter().find_map(|word| Some((word, self.locate(word, place)?))) {
            let is_last = command.words.last().is_some_and(|last| last == word);
            return self.execute(path, is_last, command, place);
        }
        let is_own_script = |word: &&&str| {
            let is_script = listed(SCRIPT_EXTENSIONS, extension(word)) || listed("sh bash dash zsh", program);
            is_script
                && !word.starts_with(['/', '~', '<', '>'])
                && !word.contains(' ')
                && !has_word(word, &TOOL_FOLDERS)
        };
        if let Some(word) = words.first().filter(is_own_script) {
            self.reach.is_opaque = true;
            self.reach.unread.push(format!("the script {word} was not found, so what it starts is not pinned"));
        }
    }

    /// With `is_last`, the script is given no argument.
    fn execute(&mut self, path: String, is_last: bool, command: &Simple, place: &Place) {
        let real = self.reach.links.real(&path);
        let text = self.tree.text(&real).unwrap_or_default();
        let is_shell = ["sh", "bash"].contains(&extension(&path))
            || text
                .lines()
                .next()
                .is_some_and(|line| line.starts_with("#!") && has_word(line, &["sh", "bash", "dash", "zsh"]));
        let is_named_so = is_named_like_a_check(&path);
        if !is_named_so && inline::has_tests(&path, &text) {
            self.test_runs += 1;
            return;
        }
        let starts_runner = has_word(&text, &RUNNER_NAMES) || RUNNER_CALLS.iter().any(|call| text.contains(call));
        let decides = place.depth == 0 && !command.is_consumed;
        let is_judge = is_named_so || starts_runner || (decides && text.contains("assert"));
        let may_be_under_test = place.is_in_a_test && !is_test_path(&path) && !text.contains("assert");
        let is_helper = listed("source .", &command.words[0]) && !may_be_under_test;
        if !(is_judge || is_helper || (decides && self.is_operators)) {
            return;
        }
        let gives_verdict = is_shell || has_word(&text, &["exit", "SystemExit"]);
        self.reach.judges_itself |= is_judge || (gives_verdict && is_last);
        self.test_runs += usize::from(!is_shell && (starts_runner || has_word(&path, &["test", "tests", "spec"])));
        self.reach.executed.extend((!place.is_unsure).then(|| real.clone()));
        self.reach.scripts.insert(real.clone());
        self.reach.scripts.insert(path);
        if !is_shell {
            let words = text.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
            self.reach.mentioned.extend(words.map(str::to_owned));
        } else if self.followed.insert(format!("script {real}")) {
            let beside = folder(&real).to_owned();
            let is_in_a_test = !starts_runner && is_a_test(&real, &text);
            self.script(&text, Place { beside, is_unsure: true, is_in_a_test, ..place.within(&place.folder) });
        }
    }

    pub fn mention_variables(&mut self, makefile: &str) {
        let names = makefile.split(|c: char| !c.is_ascii_uppercase() && c != '_');
        self.reach.mentioned.extend(names.map(str::to_owned));
    }
}

/// Whether a script makes assertions of its own, where another only starts the tests.
fn is_a_test(path: &str, text: &str) -> bool {
    let asserts = |source: Source| source.has_tests() || source.script_test().is_some_and(|test| test.asserts);
    is_test_path(path) && Source::read(path, text).is_ok_and(asserts)
}

pub fn operands(arguments: &[String]) -> impl Iterator<Item = &str> {
    arguments.iter().map(String::as_str).filter(|word| !word.starts_with(['-', '+']))
}

/// Options that make a runner load a file first, each with that file.
fn preloads(arguments: &[String]) -> impl Iterator<Item = (&str, &str)> {
    const OPTIONS: &str = "--require --import --loader --config --setupFiles -c -r --options --setup-suite-file";
    let pairs = arguments.windows(2).map(|pair| (pair[0].as_str(), pair[1].as_str()));
    let joined = arguments.iter().filter_map(|word| word.split_once('='));
    pairs.chain(joined).filter(|(option, _)| listed(OPTIONS, option))
}

/// These start a runner, and have no census of their own.
const LAUNCHERS: &str = "doctest tox nox";

pub(super) fn is_runner(program: &str) -> bool {
    census::is_runner(program) || listed(LAUNCHERS, program)
}
