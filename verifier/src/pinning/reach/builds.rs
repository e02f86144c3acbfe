//! Follows a check through make, rake, Maven, Gradle and package scripts.

use std::collections::BTreeSet;

use super::walk::{Place, Walk, operands};
use crate::listed;
use crate::pinning::makefile::{self, Makefile};
use crate::pinning::manifest::{self, unparsed};
use crate::pinning::paths::is_named_like_a_check;
use crate::pinning::shell::Simple;
use crate::tree::{file_name, folder, join};

/// With one of these, a package manager runs the scripts of the workspace's other packages.
const MEMBER_SELECTORS: &str =
    "-r --recursive recursive -F --filter -w --workspace -ws --ws --workspaces workspace workspaces";
const RAKEFILES: [&str; 4] = ["rakefile", "Rakefile", "rakefile.rb", "Rakefile.rb"];
/// The phases and tasks of Maven and Gradle that run the tests.
const TESTING_GOALS: &str = "test verify integration-test package install check build";

impl Walk<'_> {
    pub(super) fn make(&mut self, arguments: &[String], place: &Place) {
        let (from, named_file) = (option(arguments, &["-C", "--directory"]), option(arguments, &["-f", "--file"]));
        let Some(here) = self.folder_of("make", from, place) else { return };
        let names = named_file.map_or(makefile::NAMES.to_vec(), |name| vec![name]);
        let mut files: Vec<String> = names.iter().filter_map(|name| join(&here, name)).collect();
        let makefile = self.read_makefiles(&mut files, &here);
        let is_goal = |word: &&String| {
            ![from, named_file].contains(&Some(word)) && !word.contains('=') && word.starts_with(char::is_alphabetic)
        };
        let mut goals: Vec<String> = arguments.iter().filter(is_goal).cloned().collect();
        goals.extend(makefile.default_goal().filter(|_| goals.is_empty()));
        // A target that does not exist yet is part of the work.
        if !goals.iter().any(|goal| makefile.knows(goal)) {
            let wanted =
                if goals.is_empty() { "its default goal".to_owned() } else { format!("`{}`", goals.join(" ")) };
            self.reach.unread.push(format!("no rule of a makefile could be read for {wanted}, so none is pinned"));
            self.reach.is_opaque = true;
            return self.starts("make");
        }
        self.reach.scripts.extend(files);
        self.reach.judges_itself |= goals.iter().any(|goal| is_named_like_a_check(goal));
        if self.followed.insert(format!("make {here} {goals:?}")) {
            // Each line has a shell of its own, and the first that fails ends them all.
            for line in makefile.recipes(&goals).lines() {
                self.script(line, place.within(&here));
            }
        }
    }

    /// Adds to `files` those that they include.
    fn read_makefiles(&mut self, files: &mut Vec<String>, here: &str) -> Makefile {
        let mut makefile = Makefile::default();
        let mut next = 0;
        while let Some(path) = files.get(next) {
            let text = self.tree.text(&self.reach.links.real(path)).unwrap_or_default();
            makefile.read(&text);
            self.mention_variables(&text);
            let included: BTreeSet<String> = makefile.includes.drain(..).filter_map(|name| join(here, &name)).collect();
            let new: Vec<String> = included.into_iter().filter(|path| !files.contains(path)).collect();
            files.extend(new);
            next += 1;
        }
        makefile
    }

    /// A rakefile is a program, so it is pinned whole. A task that judges also pins the files that may define it.
    pub(super) fn rake(&mut self, arguments: &[String], place: &Place) {
        self.starts("rake");
        let named_file = option(arguments, &["-f", "--rakefile"]);
        let tasks: Vec<&str> =
            operands(arguments).filter(|word| !word.contains('=') && Some(*word) != named_file).collect();
        if !tasks.is_empty() && !tasks.iter().any(|task| is_named_like_a_check(task) || *task == "default") {
            return;
        }
        self.test_runs += 1;
        let names = named_file.map_or(RAKEFILES.to_vec(), |name| vec![name]);
        let rakefiles: Vec<String> = names.iter().filter_map(|name| join(&place.folder, name)).collect();
        if !rakefiles.iter().any(|path| self.tree.has(path)) {
            return self.reach.unread.push("no rakefile was found, so none is pinned".to_owned());
        }
        let defines_tests = |path: &&str| {
            path.ends_with(".rake") && (is_named_like_a_check(file_name(path)) || folder(path).ends_with("rakelib"))
        };
        self.reach.scripts.extend(rakefiles);
        self.reach.scripts.extend(self.tree.paths().filter(defines_tests).map(str::to_owned));
    }

    /// Maven or Gradle, perhaps through the project's wrapper script.
    pub(super) fn jvm_build(&mut self, first: &str, arguments: &[String], place: &Place) {
        let tool = file_name(first).trim_end_matches('w');
        self.starts(tool);
        self.reach.scripts.extend(self.locate(first, place).filter(|_| first.contains('/')));
        for options in [["-s", "--settings"], ["-I", "--init-script"]] {
            self.reach.scripts.extend(option(arguments, &options).and_then(|file| self.locate(file, place)));
        }
        let is_testing = |goal: &str| listed(TESTING_GOALS, goal.rsplit(':').next().unwrap_or(goal));
        let skips =
            |word: &String| word.to_lowercase().contains("skip") || listed("-x --exclude-task -m --dry-run", word);
        if operands(arguments).any(is_testing) {
            self.starts_runner(&format!("{tool} test"), !place.is_unsure && !arguments.iter().any(skips));
        }
    }

    /// `command` holds what follows the package manager's name.
    pub(super) fn package(&mut self, command: &Simple, place: &Place) {
        let from = option(&command.words, &["--prefix", "--dir", "--cwd", "-C"]);
        let Some(here) = self.folder_of("npm", from, place) else { return };
        let own = || command.words.iter().take_while(|word| *word != "--");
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
            self.command(&Simple { is_consumed: false, ..command.clone() }, &mut place.clone());
        }
    }

    /// Follows those of the `asked` scripts that the package in `here` has, and says whether it has any.
    fn package_scripts(&mut self, here: &str, asked: &[&str], place: &Place) -> bool {
        let path = join(here, "package.json").unwrap_or_default();
        let text = self.tree.text(&path).unwrap_or_default();
        if !manifest::parses(&path, &text) {
            self.reach.unread.push(unparsed(&path));
        }
        let scripts = manifest::package_scripts(&text);
        for &name in asked {
            self.reach.package_scripts.insert(name.to_owned());
            for name in [format!("pre{name}"), name.to_owned(), format!("post{name}")] {
                let Some(script) = scripts.get(&name) else { continue };
                self.reach.judges_itself |= is_named_like_a_check(&name) && !script.contains("no test specified");
                if self.followed.insert(format!("package {here} {name}")) {
                    self.script(script, place.within(here));
                }
            }
        }
        asked.iter().any(|name| scripts.contains_key(*name))
    }

    /// Where `tool` looks for its file. Outside the workspace nothing can be followed, but the tool still runs.
    fn folder_of(&mut self, tool: &str, from: Option<&str>, place: &Place) -> Option<String> {
        let here = join(&place.folder, from.unwrap_or("."));
        if here.is_none() {
            self.starts(tool);
            self.reach.is_opaque = true;
            self.reach.unread.push(format!("{tool} runs outside the workspace, so what it starts is not known"));
        }
        here
    }
}

/// The value of `-C dir` or `--directory=dir`.
fn option<'a>(arguments: &'a [String], names: &[&str]) -> Option<&'a str> {
    arguments.iter().enumerate().find_map(|(at, word)| match word.split_once('=') {
        Some((name, value)) => names.contains(&name).then_some(value),
        None => arguments.get(at + 1).filter(|_| names.contains(&word.as_str())).map(String::as_str),
    })
}
