//! The code that a work changed outside its tests, read as well as its language allows.

use std::collections::HashSet;

use jeden_contracts::text::without_bom;

use crate::language::edit::{Edit, apply};
use crate::language::{self, Item, Source, Unread};
use crate::listed;
use crate::pinning::{paths, role};
use crate::tree::{self, Tree, Work, extension, file_name, folder};

/// Code that no other rule knows by its ending.
const OTHER_CODE: &str =
    "astro clj cljs cr d elm erl f90 fish fs hs jl kts m ml mm nim pas pm ps1 pyx r R rkt sol tcl v vb zsh";
/// Files named `vite.config.js` and so on. An `app.config.js` is the product's own.
const TOOLS: &str = "astro ava babel commitlint cypress eslint jest karma metro next nuxt nyc playwright postcss prettier \
    rolldown rollup rspack stryker svelte tailwind tsdown tsup vite vitest vue wdio webpack";
const TOOL_FILES: &str = "noxfile.py setup.py";

/// The changed code files, tests aside.
pub(crate) struct Changes<'a> {
    pub files: Vec<ChangedFile<'a>>,
    /// Code that only moved is not new.
    old_lines: HashSet<String>,
}

pub(crate) struct ChangedFile<'a> {
    pub path: &'a str,
    pub old: Version,
    pub new: Version,
    /// Why a finding in it goes to the review, and is no refusal.
    pub excuse: Option<&'static str>,
    is_link: bool,
    is_unstored: bool,
}

pub(crate) struct Version {
    pub source: Result<Source, Unread>,
    /// The text without comments and tests, each line in its place.
    pub code: String,
    pub holds_tests: bool,
}

/// A line of code, its comment aside.
pub(crate) struct Line<'a> {
    pub number: usize,
    pub code: &'a str,
    pub is_new: bool,
}

impl<'a> Changes<'a> {
    pub fn of(work: Work<'a>) -> Self {
        let mut files: Vec<ChangedFile<'a>> =
            work.changed.iter().filter_map(|path| ChangedFile::read(path, work)).collect();
        let excuses: Vec<_> = files.iter().map(|file| excuse(file.path, &files, work)).collect();
        for (file, excuse) in files.iter_mut().zip(excuses) {
            file.excuse = excuse;
        }
        let old_lines =
            files.iter().flat_map(|file| file.old.code.lines()).map(|line| line.trim().to_owned()).collect();
        Self { files, old_lines }
    }

    pub fn lines<'f>(&self, file: &'f ChangedFile<'_>) -> Vec<Line<'f>> {
        let line = |(index, code): (usize, &'f str)| Line {
            number: index + 1,
            code,
            is_new: !code.is_empty() && !self.old_lines.contains(code),
        };
        file.new.code.lines().map(str::trim).enumerate().map(line).collect()
    }

    /// The path of each file whose new code could not be read in full, and why.
    pub fn unread(&self) -> Vec<String> {
        self.files.iter().filter_map(|file| Some(format!("{} {}", file.path, self.why_unread(file)?))).collect()
    }

    fn why_unread(&self, file: &ChangedFile<'_>) -> Option<String> {
        if file.is_link || file.is_unstored {
            return Some(if file.is_link { "is a link" } else { "is too large to be stored" }.to_owned());
        }
        let lines = self.lines(file);
        let mut new_lines = lines.iter().filter(|line| line.is_new).map(|line| line.number);
        let why = match &file.new.source {
            Err(why) => new_lines.next().map(|_| *why)?,
            // An older error, such as a macro that the grammar does not know, hides nothing of this work.
            Ok(source) => {
                let errors = source.syntax_errors();
                Unread::Unparsed { line: new_lines.find(|line| errors.iter().any(|error| error.contains(line)))? }
            }
        };
        Some(why.to_string())
    }
}

impl<'a> ChangedFile<'a> {
    fn read(path: &'a str, work: Work<'_>) -> Option<Self> {
        let is_named_as_code = paths::is_code(path) || language::is_known(path) || listed(OTHER_CODE, extension(path));
        if !(is_named_as_code || extension(path).is_empty()) || role::is_test(path, work.before) {
            return None;
        }
        let (old, new) = (text_behind(path, work.before), text_behind(path, work.after));
        let is_script = [&old, &new].into_iter().flatten().any(|text| text.starts_with("#!"));
        (is_named_as_code || is_script).then(|| Self {
            path,
            is_link: work.after.link(path).is_some(),
            is_unstored: new.is_none() && work.after.has(path),
            old: Version::read(path, &old.unwrap_or_default()),
            new: Version::read(path, &new.unwrap_or_default()),
            excuse: None,
        })
    }
}

impl Version {
    fn read(path: &str, text: &str) -> Self {
        let text = without_bom(text);
        let source = Source::read(path, text);
        let Ok(parsed) = &source else {
            let code = text.lines().map(|line| without_comment(path, line)).collect::<Vec<_>>().join("\n");
            return Self { source, code, holds_tests: false };
        };
        let tests: Vec<_> = Item::test_code(&parsed.items()).iter().map(|item| item.span.clone()).collect();
        let holds_tests = !tests.is_empty();
        let comments = parsed.root().descendants_outside(|node| node.is_comment()).filter(|node| node.is_comment());
        let is_in_test = |at: usize| tests.iter().any(|test| test.contains(&at));
        let comments: Vec<_> = comments.filter(|node| !is_in_test(node.start())).map(|node| node.span()).collect();
        let code = apply(text, comments.into_iter().chain(tests).map(|span| Edit::blank(text, span)).collect());
        Self { source, code, holds_tests }
    }
}

/// Of a link, the text of the file that it leads to in the tree.
fn text_behind(path: &str, tree: &dyn Tree) -> Option<String> {
    match tree.link(path) {
        Some(target) => tree.text(&tree::join(folder(path), &target)?),
        None => tree.text(path),
    }
}

fn excuse(path: &str, files: &[ChangedFile<'_>], work: Work<'_>) -> Option<&'static str> {
    // A build copies the source and its dependencies, and with them lines that the executor never wrote.
    let has_new_rules = work.changed.iter().any(|path| file_name(path) == ".gitignore");
    if !has_new_rules && work.after.is_ignored(path) && paths::is_build_output(path) {
        return Some("It is git-ignored; check that a build wrote it.");
    }
    let stem = file_name(path).rsplit_once('.').map_or(file_name(path), |(stem, _)| stem);
    let mention =
        path.split('/').find(|part| part.starts_with('.')).or(stem.contains('.').then_some(stem)).unwrap_or(path);
    let loads = |file: &ChangedFile<'_>| {
        !is_tooling(file.path)
            && file.new.code.contains(mention)
            && file.new.code.contains(stem)
            && !file.old.code.contains(mention)
    };
    (is_tooling(path) && !files.iter().any(loads))
        .then_some("It sets up a tool; check that the product does not load it.")
}

fn is_tooling(path: &str) -> bool {
    let name = file_name(path);
    let is_settings = [".config.", ".setup.", ".conf."].iter().any(|mark| name.contains(mark));
    listed(TOOL_FILES, name)
        || listed("rake gemspec", extension(path))
        || (is_settings && name.split('.').next().is_some_and(|tool| listed(TOOLS, tool)))
        || (path.starts_with("config/") && extension(path) == "rb")
        || path.split('/').any(|part| part.starts_with('.'))
}

/// A guess, for a file that was not parsed.
fn without_comment<'a>(path: &str, line: &'a str) -> &'a str {
    let marks: &[&str] = match extension(path) {
        "py" | "rb" | "sh" | "pl" | "pm" | "ex" | "exs" | "r" | "R" | "jl" | "zsh" => &["#"],
        "lua" | "hs" => &["--"],
        _ => &["//", "* "],
    };
    let line = line.trim();
    if marks.iter().any(|mark| line.starts_with(mark)) {
        return "";
    }
    let is_outside_quotes =
        |at: &usize| ['"', '\''].iter().all(|quote| line[..*at].matches(*quote).count().is_multiple_of(2));
    line.find(&format!(" {}", marks[0])).filter(is_outside_quotes).map_or(line, |at| &line[..at])
}
