//! What a check's command reaches at the baseline, through scripts, make and package scripts.

use std::collections::BTreeSet;

use super::shell::{self, Makefile, Simple};
use super::{inline, manifest};
use crate::listed;
use crate::tree::{Tree, extension, file_name, folder, has_word, join};

/// Words that only lead up to the program.
const WRAPPERS: &str = "! { } if then else elif do while until time exec command env timeout nice xargs npx bunx uv uvx \
                        bundle poetry pipenv pdm hatch run cross-env nyc c8 coverage -m";
const SHELLS: &str = "sh bash dash zsh source .";
const INTERPRETERS: &str = "python pypy node tsx ts-node deno ruby perl php lua awk";
const RUNNERS: &str = "pytest py.test unittest doctest nextest jest vitest mocha ava tap tape tox nox";
/// With one of these, a package manager runs the scripts of the workspace's other packages.
const MEMBER_SELECTORS: &str =
    "-r --recursive recursive -F --filter -w --workspace -ws --ws --workspaces workspace workspaces";
/// For these a test file is text to look at, not a judge of the code.
const READERS: &str = "[ [[ ] ]] $ test grep egrep rg ls wc find cat head tail stat git true false echo printf cd exit \
                       fi done set export sed sort uniq cut tr jq \
                       ruff mypy pyright flake8 pylint black isort eslint prettier tsc gofmt shellcheck fmt clippy vet";
/// These run the scripts of every package of a workspace.
const TASK_RUNNERS: &str = "turbo lerna nx npm-run-all run-s run-p";
/// With one of these, a runner may call no test function.
const DRY_OPTIONS: &str = "--no-run --doc --collect-only --co --fixtures --markers --list --listTests --dry-run -c \
                           --version --help list bench typecheck";
/// What is started from one of these folders was installed, and is a tool like any on the `PATH`.
const TOOL_FOLDERS: [&str; 5] = ["venv", "env", "modules", "vendor", "tox"];
const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const DEEPEST: usize = 8;

/// Whether a file, target or script is named like something that judges.
pub fn is_named_like_a_check(name: &str) -> bool {
    let words = "test tests runtests selftest check checks verify validate spec specs ci smoke grade grader gate lint";
    has_word(name, &words.split(' ').collect::<Vec<_>>())
}

#[derive(Debug, Default)]
pub struct Reach {
    /// Tools by their name, and the workspace's own programs as `./name`.
    pub programs: BTreeSet<String>,
    /// The scripts and makefiles that it executes, and files that would take their place.
    pub scripts: BTreeSet<String>,
    /// Those of the scripts that it is sure to execute.
    pub executed: BTreeSet<String>,
    pub package_scripts: BTreeSet<String>,
    /// Every argument, read as a path, whether or not it exists.
    pub named: BTreeSet<String>,
    /// It is a test in itself, without any runner or test file.
    pub judges_itself: bool,
    /// It is sure to run test functions and to fail with them, whatever it prints.
    pub runs_tests: bool,
    /// All that it runs stands after a `!`, so failing tests are what it wants.
    pub is_inverted: bool,
    /// Something runs after a test runner that failed, so a failing status need not be the runner's.
    pub outlives_runner: bool,
    /// Words for each script that it executes but that was not found, and each manifest that did not parse.
    pub unread: Vec<String>,
    /// The paths above the workspace that it or its scripts name, such as `../tests`.
    pub outside: Vec<String>,
    followed: BTreeSet<String>,
}

struct Walk<'a> {
    reach: Reach,
    tree: &'a dyn Tree,
    is_operators: bool,
}

#[derive(Clone, Default)]
struct Place {
    folder: String,
    /// The folder of the script that is being read.
    beside: String,
    depth: usize,
    /// What is started here may not run, as in a branch of a script file, or its failure may not be the check's.
    is_unsure: bool,
}

impl Place {
    fn within(&self, folder: &str) -> Self {
        Self { folder: folder.to_owned(), beside: folder.to_owned(), depth: self.depth + 1, ..*self }
    }
}

impl Reach {
    /// A script that the operator names decides by their word. One that intake names may be the work itself, so it is
    /// pinned only if it looks like a test.
    pub fn of(command: &str, is_operators: bool, tree: &dyn Tree) -> Self {
        let proves_nothing = |command: &Simple| command.words[0] == "!" || listed(READERS, &command.words[0]);
        let is_inverted = command.trim_start().starts_with("! ") && shell::commands(command).iter().all(proves_nothing);
        let reach = Self { is_inverted, ..Self::default() };
        let mut walk = Walk { reach, tree, is_operators };
        walk.script(command, Place::default());
        let mut reach = walk.reach;
        reach.outlives_runner = command.trim_end_matches([';', '\n', ' ']).contains([';', '\n']);
        reach.judges_itself &= !reach.starts_a_runner();
        reach
    }

    pub fn may_run_tests(&self) -> bool {
        self.programs.iter().any(|program| !listed(READERS, program))
    }

    fn starts_a_runner(&self) -> bool {
        self.programs.iter().any(|program| listed(RUNNERS, program) || program.ends_with(" test"))
    }

    /// Whether an argument names this file, as a path or as a module.
    pub fn names(&self, path: &str) -> bool {
        let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        let module = stem.replace('/', ".");
        let names =
            |word: &String| word.strip_prefix(&module).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        self.named.contains(path) || self.named.iter().any(names) || self.named.contains(file_name(stem))
    }
}

impl Walk<'_> {
    fn script(&mut self, text: &str, mut place: Place) {
        if place.depth > DEEPEST {
            return;
        }
        for command in shell::commands(text) {
            for word in &command.words {
                let operand = word.rsplit('=').next().unwrap_or(word).trim_start_matches(['<', '>']);
                self.reach.named.extend(join(&place.folder, operand.split("::").next().unwrap_or(operand)));
                if operand.starts_with("../") && join(&place.folder, operand).is_none() {
                    let ups = place.folder.split('/').filter(|part| !part.is_empty()).count();
                    self.reach.outside.push(operand.replacen("../", "", ups));
                }
                if let Some((_, inner)) = word.split_once("$(") {
                    self.script(&format!("$({inner}"), place.within(&place.folder));
                }
            }
            let was_unsure = place.is_unsure;
            place.is_unsure |= command.is_consumed || listed("! if then else elif do while until", &command.words[0]);
            self.command(&command, &mut place);
            place.is_unsure = was_unsure;
        }
    }

    fn command(&mut self, command: &Simple, place: &mut Place) {
        let leads_up = |word: &&String| {
            listed(WRAPPERS, word) || word.contains('=') || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        let start = command.words.iter().take_while(leads_up).count();
        let Some((first, arguments)) = command.words[start..].split_first() else { return };
        let program = match file_name(first).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "python" => "python",
            _ => file_name(first),
        };
        let operands: Vec<&str> =
            arguments.iter().map(String::as_str).filter(|word| !word.starts_with(['-', '+'])).collect();
        let runs_tests = !place.is_unsure && !arguments.iter().any(|word| listed(DRY_OPTIONS, word));
        let inner = |words: &[String]| Simple { words: words.to_vec(), is_consumed: command.is_consumed };
        match (program, operands.first().copied()) {
            ("cd", Some(to)) if !to.contains('$') => place.folder = join(&place.folder, to).unwrap_or_default(),
            ("make" | "gmake", _) => self.make(arguments, place),
            ("npm" | "pnpm" | "yarn", Some("exec" | "dlx")) => self.command(&inner(&arguments[1..]), place),
            ("npm" | "pnpm" | "yarn" | "bun", _) => self.package(arguments, place),
            (_, Some(_)) if listed(TASK_RUNNERS, program) => {
                self.starts(program);
                self.package(&[&["--workspaces".to_owned()], arguments].concat(), place);
            }
            ("find", _) if arguments.iter().any(|word| word.starts_with("-exec")) => {
                let at = arguments.iter().take_while(|word| !word.starts_with("-exec")).count();
                self.command(&inner(&arguments[at + 1..]), place);
            }
            ("cargo" | "go", Some("test" | "t" | "nextest")) => {
                self.starts(&format!("{program} test"));
                self.reach.runs_tests |= runs_tests;
            }
            ("cargo" | "go", Some(verb @ ("fmt" | "clippy" | "vet"))) => self.starts(verb),
            ("node", _) if arguments.iter().any(|word| word == "--test") => {
                self.starts("node test");
                self.reach.runs_tests |= runs_tests;
            }
            ("python", _) if arguments.iter().any(|word| word == "-m") => {
                let at = arguments.iter().take_while(|word| *word != "-m").count();
                let module = arguments.get(at + 1).map_or(String::new(), |name| name.replace('.', "/"));
                self.execute(&format!("{module}.py"), command, place);
                self.command(&inner(&arguments[at + 1..]), place);
            }
            (_, Some(text))
                if listed(SHELLS, program) && arguments[0].starts_with('-') && arguments[0].ends_with('c') =>
            {
                self.script(text, place.within(&place.folder));
            }
            _ => {
                let is_interpreter = listed(SHELLS, program) || listed(INTERPRETERS, program);
                let is_runner = listed(RUNNERS, program);
                let is_installed =
                    !first.contains('/') || first.starts_with(['/', '~']) || has_word(folder(first), &TOOL_FOLDERS);
                match is_installed || is_runner {
                    true => self.starts(program),
                    false => self.starts(&format!("./{program}")),
                }
                self.reach.runs_tests |= runs_tests && is_runner && !listed("doctest tox nox", program);
                let is_preloaded = |word: &str| preloads(arguments).any(|(_, file)| file == word);
                let script = operands.iter().find(|word| !is_preloaded(word) && self.locate(word, place).is_some());
                match script.filter(|_| is_interpreter) {
                    Some(script) => self.execute(script, command, place),
                    None if first.contains('/') => self.execute(first, command, place),
                    None => {}
                }
            }
        }
        for (option, file) in preloads(arguments) {
            let is_tool = program == "node" || listed(RUNNERS, program) || option == "--config";
            self.reach.scripts.extend(self.locate(file, place).filter(|_| is_tool));
        }
    }

    fn starts(&mut self, program: &str) {
        self.reach.programs.insert(program.to_owned());
    }

    fn locate(&self, word: &str, place: &Place) -> Option<String> {
        // `$HERE/lib.sh` and the like: the variable is the script's own folder or the workspace.
        let word = word.rfind(['$', ')']).and_then(|at| word[at..].split_once('/')).map_or(word, |(_, rest)| rest);
        [&place.folder, &place.beside, ""].iter().filter_map(|from| join(from, word)).find(|path| self.tree.has(path))
    }

    fn execute(&mut self, word: &str, command: &Simple, place: &Place) {
        let Some(path) = self.locate(word, place) else {
            self.reach.unread.extend(word.ends_with(".sh").then(|| format!("the script {word} was not found")));
            return;
        };
        let text = self.tree.text(&path).unwrap_or_default();
        let is_shell = ["sh", "bash"].contains(&extension(&path))
            || text.lines().next().is_some_and(|line| line.starts_with("#!") && line.ends_with("sh"));
        let is_named_so = is_named_like_a_check(&path);
        if !is_named_so && inline::has_tests(&path, &text) {
            return;
        }
        let starts_runner = has_word(&text, &RUNNERS.split(' ').filter(|name| name.len() > 4).collect::<Vec<_>>())
            || ["cargo test", "go test", "npm test", "make test", "--test"].iter().any(|call| text.contains(call));
        let decides = place.depth == 0 && !command.is_consumed;
        let is_judge = is_named_so || starts_runner || (decides && text.contains("assert"));
        let is_sourced = listed("source .", &command.words[0]);
        if !(is_judge || is_sourced || (decides && self.is_operators)) {
            return;
        }
        let gives_verdict = is_shell || has_word(&text, &["exit", "SystemExit"]);
        self.reach.judges_itself |=
            is_judge || (gives_verdict && command.words.last().is_some_and(|last| last == word));
        self.reach.executed.extend((!place.is_unsure).then(|| path.clone()));
        if self.reach.scripts.insert(path.clone()) && is_shell {
            let beside = folder(&path).to_owned();
            self.script(&text, Place { beside, is_unsure: true, ..place.within(&place.folder) });
        }
    }

    fn make(&mut self, arguments: &[String], place: &Place) {
        let (from, named_file) = (option(arguments, &["-C", "--directory"]), option(arguments, &["-f", "--file"]));
        let Some(here) = join(&place.folder, from.unwrap_or(".")) else { return };
        let names = named_file.map_or(MAKEFILES.to_vec(), |name| vec![name]);
        let mut files: Vec<String> = names.iter().filter_map(|name| join(&here, name)).collect();
        let mut makefile = Makefile::default();
        let mut next = 0;
        while let Some(path) = files.get(next) {
            makefile.read(&self.tree.text(path).unwrap_or_default());
            let included = makefile.includes.drain(..).filter_map(|name| join(&here, &name)).collect::<BTreeSet<_>>();
            files.extend(included.into_iter().filter(|path| !files.contains(path)).collect::<Vec<_>>());
            next += 1;
        }
        let is_goal = |word: &&String| {
            ![from, named_file].contains(&Some(word)) && !word.contains('=') && word.starts_with(char::is_alphabetic)
        };
        let mut goals: Vec<String> = arguments.iter().filter(is_goal).cloned().collect();
        goals.extend(makefile.default_goal().filter(|_| goals.is_empty()));
        // A target that does not exist yet is part of the work.
        if !goals.iter().any(|goal| makefile.knows(goal)) {
            return self.starts("make");
        }
        self.reach.scripts.extend(files);
        self.reach.judges_itself |= goals.iter().any(|goal| is_named_like_a_check(goal));
        if self.reach.followed.insert(format!("make {here} {goals:?}")) {
            self.script(&makefile.recipes(&goals), place.within(&here));
        }
    }

    fn package(&mut self, arguments: &[String], place: &Place) {
        let from = option(arguments, &["--prefix", "--dir", "--cwd", "-C"]).unwrap_or(".");
        let Some(here) = join(&place.folder, from) else { return };
        let own = || arguments.iter().take_while(|word| *word != "--");
        let asked: Vec<&str> = own().map(|word| if word == "t" { "test" } else { word }).collect();
        let mut folders = vec![here];
        if own().any(|word| listed(MEMBER_SELECTORS, word.split('=').next().unwrap_or(word))) {
            let manifests = self.tree.paths().filter(|path| file_name(path) == "package.json");
            folders.extend(manifests.map(|path| folder(path).to_owned()));
        }
        let mut is_known = false;
        for here in folders {
            is_known |= self.package_scripts(&here, &asked, place);
        }
        if !is_known {
            // `yarn jest`, or a script that no package defines.
            self.starts("npm");
            self.command(&Simple { words: arguments.to_vec(), is_consumed: false }, &mut place.clone());
        }
    }

    /// Follows those of the `asked` scripts that the package in `here` has, and says whether it has any.
    fn package_scripts(&mut self, here: &str, asked: &[&str], place: &Place) -> bool {
        let text = join(here, "package.json").and_then(|path| self.tree.text(&path)).unwrap_or_default();
        let scripts = manifest::package_scripts(&text);
        for &name in asked {
            self.reach.package_scripts.insert(name.to_owned());
            for name in [format!("pre{name}"), name.to_owned(), format!("post{name}")] {
                let Some(script) = scripts.get(&name) else { continue };
                self.reach.judges_itself |= is_named_like_a_check(&name) && !script.contains("no test specified");
                if self.reach.followed.insert(format!("package {here} {name}")) {
                    self.script(script, place.within(here));
                }
            }
        }
        asked.iter().any(|name| scripts.contains_key(*name))
    }
}

/// The value of `-C dir` or `--directory=dir`.
fn option<'a>(arguments: &'a [String], names: &[&str]) -> Option<&'a str> {
    arguments.iter().enumerate().find_map(|(at, word)| match word.split_once('=') {
        Some((name, value)) => names.contains(&name).then_some(value),
        None => arguments.get(at + 1).filter(|_| names.contains(&word.as_str())).map(String::as_str),
    })
}

/// Options that make a runner load a file first, each with that file.
fn preloads(arguments: &[String]) -> impl Iterator<Item = (&str, &str)> {
    let pairs = arguments.windows(2).map(|pair| (pair[0].as_str(), pair[1].as_str()));
    let joined = arguments.iter().filter_map(|word| word.split_once('='));
    pairs.chain(joined).filter(|(option, _)| listed("--require --import --loader --config --setupFiles -c -r", option))
}
