//! The place rule: which places a criterion names, and whether an observation happened at one of them.

use std::path::{Component, Path, PathBuf};

/// Only these endings make a word a file name, because `calc.add` and `os.path` look just like one.
const EXTENSIONS: &str = "7z adoc asm astro avro bak bash bat bazel bib bin bmp bz2 bzl c cc cfg cjs clj cmake conf \
    cpp crt cs csproj css csv cts cu cxx dart dat db diff dll docx el elm eml env erb erl ex exe exs fish fs gemspec \
    gif go golden gql gradle graphql groovy gz h hbs hcl hh hpp hs htm html ico ics in ini ipynb j2 jar java jinja jl \
    jpeg jpg js json json5 jsonc jsonl jsx kt kts less lock log lua m md mdx mjs mk ml mli mod mov mp3 mp4 mts ndjson \
    nim nix npy odt old orig out parquet patch pdf pem php pkl pl plist pm png po pptx properties proto ps1 py pyc pyi \
    r rb rej rs rst rtf sass scala scss service sh sig snap so sol sql sqlite sqlite3 svelte svg swift tar tcl tex tf \
    tgz tiff tmp tmpl toml tpl ts tsv tsx ttf txt vue wasm wav webp whl woff2 xls xlsx xml xsd xz yaml yml zig zip zsh zst";

const FILES_WITHOUT_ENDING: &str = "Dockerfile Gemfile Jenkinsfile Justfile Makefile Procfile Rakefile";

/// Products and code that end like a file.
const NOT_FILES: &str = "Angular.js Chart.js D3.js Ember.js Express.js Nest.js Next.js Node.js node.js Nuxt.js \
    React.js Three.js Vue.js System.out System.in console.log docs.rs import.meta.env math.log Math.log process.env \
    res.json resp.json response.json request.json threading.Lock";

const TOP_LEVEL_DOMAINS: &str = "ai app cloud co com de dev edu eu example gov internal invalid io local localhost me \
    net org test uk";

/// Any other absolute path without a file name, such as `/v1/models`, is an address on a server.
const SYSTEM_FOLDERS: &str = "Users Volumes data etc home media mnt opt private root srv tmp usr var work workspace";

const HTTP_METHODS: &str = "DELETE GET HEAD OPTIONS PATCH POST PUT";

/// The places that one criterion names.
#[derive(Debug, Clone)]
pub struct Places<'a> {
    criterion: &'a str,
    workspace: &'a Path,
    named: Vec<PathBuf>,
}

impl<'a> Places<'a> {
    pub fn named_in(criterion: &'a str, workspace: &'a Path) -> Self {
        // The root may hold spaces, which would split a path in two.
        let text = criterion.replace(&format!("{}/", workspace.display()), "./");
        let mut named = Vec::new();
        let mut previous = "";
        for word in text.split(|c: char| c.is_whitespace() || "`\"“”‘’,;|=".contains(c)).filter(|w| !w.is_empty())
        {
            let is_route = listed(HTTP_METHODS, previous) && word.starts_with('/');
            if let Some(place) = path_in(word).filter(|_| !is_route).map(|path| from_root(Path::new(path), workspace))
                && !named.contains(&place)
            {
                named.push(place);
            }
            previous = word;
        }
        Self { criterion, workspace, named }
    }

    /// Each place, relative to the workspace unless it lies outside.
    pub fn paths(&self) -> &[PathBuf] {
        &self.named
    }

    /// Whether `observed` is one of the places, or lies inside one.
    pub fn include(&self, observed: &Path) -> bool {
        let observed = from_root(observed, self.workspace);
        let outside = observed.is_absolute();
        let matches = |place: &PathBuf| match (outside, place.is_absolute()) {
            (true, false) => place.components().count() > 1 && observed.ends_with(place),
            _ => observed.starts_with(place),
        };
        let spelled_with_spaces =
            observed.to_str().is_some_and(|path| path.contains(' ') && self.criterion.contains(path));
        spelled_with_spaces || self.named.iter().any(matches)
    }
}

impl std::fmt::Display for Places<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let spell = |path: &PathBuf| if path == Path::new("") { "./".to_owned() } else { path.display().to_string() };
        f.write_str(&self.named.iter().map(spell).collect::<Vec<_>>().join(" or "))
    }
}

/// `path` without `.` and `..`, and relative to `workspace` if it lies inside.
fn from_root(path: &Path, workspace: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for component in workspace.join(path).components() {
        match component {
            Component::ParentDir => drop(whole.pop()),
            other => whole.push(other),
        }
    }
    whole.strip_prefix(workspace).map_or_else(|_| whole.clone(), Path::to_path_buf)
}

/// The path that a word of prose spells, if it spells one.
fn path_in(word: &str) -> Option<&str> {
    let word = word.trim_start_matches(['(', '[', '<', '\'']);
    let word = word
        .strip_prefix("**")
        .and_then(|bold| bold.split("**").next())
        .filter(|w| !w.starts_with('/'))
        .unwrap_or(word);
    if word.contains("://") || word.contains(['@', '(']) || is_host(word.split('/').next()?) {
        return None;
    }
    // What follows the path: a line number, a test name, a possessive, the sentence's end.
    let word = word.split([':', '#', '\'', ')', ']', '>']).next()?.trim_end_matches(['.', '!', '?']);
    // A pattern names the folder that it starts from.
    let word = match word.find(['*', '?', '{', '<', '[', '$']) {
        Some(wildcard) => &word[..=word[..wildcard].rfind('/')?],
        None => word,
    };
    let first = word.split('/').find(|segment| !segment.is_empty())?;
    let names_a_file = word.split('/').any(is_file_name);
    let is_place = match word {
        _ if word.starts_with('/') => names_a_file || listed(SYSTEM_FOLDERS, first),
        _ => names_a_file || word.ends_with('/') || (word.contains('/') && [".", "..", "~"].contains(&first)),
    };
    is_place.then_some(word)
}

fn is_file_name(segment: &str) -> bool {
    let has_ending = |ending: &str| listed(EXTENSIONS, &ending.to_ascii_lowercase());
    match segment.rsplit_once('.') {
        _ if listed(NOT_FILES, segment) => false,
        None => listed(FILES_WITHOUT_ENDING, segment),
        // `.gitignore` is a file, `.py` a kind of file and `.NET` a product.
        Some(("", name)) => name == "env" || (name.starts_with(|c: char| c.is_ascii_lowercase()) && !has_ending(name)),
        Some((stem, ending)) => stem == ".env" || (has_ending(ending) && !stem.ends_with('.')),
    }
}

fn is_host(segment: &str) -> bool {
    let (name, port) = segment.split_once(':').unwrap_or((segment, ""));
    let has_port = port.starts_with(|c: char| c.is_ascii_digit()) && !is_file_name(name);
    let has_domain = name.rsplit_once('.').is_some_and(|(_, last)| listed(TOP_LEVEL_DOMAINS, last));
    !name.starts_with('.')
        && (has_port || has_domain || name == "localhost" || name.parse::<std::net::Ipv4Addr>().is_ok())
}

fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(criterion: &str) -> Places<'_> {
        Places::named_in(criterion, Path::new("/home/ada/my project"))
    }

    #[test]
    fn what_is_read_as_a_place() {
        for (criterion, expected) in [
            ("notes.txt says hello.", "notes.txt"),
            ("the root must hold alpha.txt; a copy already sits in scratch/", "alpha.txt or scratch"),
            (
                "`src/lib.rs:12` and (docs/a.md) agree with calc.py's **NEWS.md**",
                "src/lib.rs or docs/a.md or calc.py or NEWS.md",
            ),
            ("tests/test_a.py::test_sum passes", "tests/test_a.py"),
            ("./build holds it, as does /home/ada/my project/out/a.csv", "build or out/a.csv"),
            ("src/**/*.rs is formatted, and so is *.py", "src"),
            (".gitignore, .env.local and the Makefile list .pyc files", ".gitignore or .env.local or Makefile"),
            ("/etc/hosts and ../other.txt are unchanged", "/etc/hosts or /home/ada/other.txt"),
            ("input/output and CLI/GUI work 24/7, and/or 1 / 2", ""),
            ("version 1.2.3 or v2.0 runs on Node.js, Python 3.11 and .NET, e.g. today", ""),
            ("example.com, api.example.com/v1/a.json, 127.0.0.1:8080/a/ and https://x.io/a.txt answer", ""),
            ("/v1/models answers, as does GET /openapi.json, and /help lists it", ""),
            ("calc.add uses os.path and response.json(), not console.log; mail a@b.md", ""),
        ] {
            assert_eq!(places(criterion).to_string(), expected, "{criterion}");
        }
    }

    #[test]
    fn where_an_observation_counts() {
        for (criterion, observed, counts) in [
            ("alpha.txt exists", "alpha.txt", true),
            ("alpha.txt exists", "/home/ada/my project/alpha.txt", true),
            ("alpha.txt exists", "scratch/alpha.txt", false),
            ("alpha.txt exists", "/elsewhere/alpha.txt", false),
            ("alpha.txt exists", ".", false),
            ("alpha.txt exists", "alpha.txt.bak", false),
            ("workspace/alpha.txt exists", "workspace/workspace/alpha.txt", false),
            ("workspace/alpha.txt exists", "/elsewhere/workspace/alpha.txt", true),
            ("docs/ explains it", "docs/guide/a.md", true),
            ("docs/ explains it", "src/docs/a.md", false),
            ("hold alpha.txt; a copy sits in scratch/", "alpha.txt", true),
            ("\"my notes.txt\" exists", "my notes.txt", true),
        ] {
            assert_eq!(places(criterion).include(Path::new(observed)), counts, "{criterion} at {observed}");
        }
    }
}
