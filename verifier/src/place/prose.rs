//! Which words of a sentence are paths.

use crate::listed;

/// Only these endings make a word a file name, because `calc.add` and `os.path` look just like one.
const EXTENSIONS: &str = "7z adoc asm astro avro bak bash bat bazel bib bin bmp bz2 bzl c cc cfg cjs clj cmake conf \
    cpp crt cs csproj css csv cts cu cxx dart dat db diff dll docx el elm eml env erb erl ex exe exs fish fs gemspec \
    gif go golden gql gradle graphql groovy gz h hbs hcl hh hpp hs htm html ico ics in ini ipynb j2 jar java jinja jl \
    jpeg jpg js json json5 jsonc jsonl jsx kt kts less lock log lua m md mdx mjs mk ml mli mod mov mp3 mp4 mts ndjson \
    nim nix npy odt old orig out parquet patch pdf pem php pkl pl plist pm png po pptx properties proto ps1 py pyc pyi \
    r rb rej rs rst rtf sass scala scss service sh sig snap so sol sql sqlite sqlite3 svelte svg swift tar tcl tex tf \
    tgz tiff tmp tmpl toml tpl ts tsv tsx ttf txt vue wasm wav webp whl woff2 xls xlsx xml xsd xz yaml yml zig zip zsh zst";

const FILES_WITHOUT_ENDING: &str = "Dockerfile Gemfile Jenkinsfile Justfile Makefile Procfile Rakefile";

/// Products that end like a file.
const NOT_FILES: &str = "Angular.js Chart.js D3.js Ember.js Express.js Nest.js Next.js Node.js node.js Nuxt.js \
    React.js Three.js Vue.js docs.rs";

/// Endings that name an attribute as often as a kind of file: `special.log`, `app.db`, `mock.patch`.
const WORD_ENDINGS: &str = "bin conf cfg db diff el env ex fs h in less lock log m mod old orig out patch properties \
    proto r service sig snap so sol tmp";
const FILES_WITH_WORD_ENDING: &str = "Cargo.lock Gemfile.lock MANIFEST.in Pipfile.lock composer.lock flake.lock \
    go.mod poetry.lock requirements.in setup.cfg uv.lock yarn.lock";

/// Endings that name an attribute only after one of the [`OBJECTS`]: `response.json`, `df.csv`.
const FORMAT_ENDINGS: &str = "c css csv go html json pdf png sql svg toml ts txt xml yaml zip";
const OBJECTS: &str = "_ args console ctx df el express history import itertools jnp log logger logging math Math mock \
    np numpy obj opts os pd process r req request res resp response router sys System tf threading torch unittest";
const OWN_OBJECTS: &str = "cls self this";

/// What a sentence says before and after a file, and before and after code.
const BEFORE_FILE: &str = "create creates file named save saves write writes";
const AFTER_FILE: &str = "contains created exist exists file holds lists saved says unchanged written";
const BEFORE_CODE: &str = "attribute call calling calls function invokes method property";
const AFTER_CODE: &str = "attribute call calls field function method property";

const TOP_LEVEL_DOMAINS: &str = "ai app cloud co com de dev edu eu example gov internal invalid io local localhost me \
    net org test uk";

/// Any other absolute path without a file name, such as `/v1/models`, is an address on a server.
const SYSTEM_FOLDERS: &str = "Users Volumes data etc home media mnt opt private root srv tmp usr var work workspace";

const HTTP_METHODS: &str = "DELETE GET HEAD OPTIONS PATCH POST PUT";

pub struct Mention<'a> {
    pub path: &'a str,
    /// If not, it may just as well be code.
    pub is_certain: bool,
}

pub fn mentions(text: &str) -> Vec<Mention<'_>> {
    let words = text.split(|c: char| c.is_whitespace() || "`\"“”‘’,;|=".contains(c));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let mention = |at: usize| {
        let (before, after) = (&words[..at], &words[at + 1..]);
        let is_route = words[at].starts_with('/') && before.last().is_some_and(|word| listed(HTTP_METHODS, word));
        let path = path_in(words[at]).filter(|_| !is_route)?;
        Some(Mention { path, is_certain: !may_be_code(path, before, after) })
    };
    (0..words.len()).filter_map(mention).collect()
}

fn may_be_code(path: &str, before: &[&str], after: &[&str]) -> bool {
    // Whether one of `list` stands up to `reach` words away.
    let precedes = |list, reach| before.iter().rev().take(reach).any(|word| is_among(list, word));
    let follows = |list, reach| after.iter().take(reach).any(|word| is_among(list, word));
    let first = path.split('/').next().unwrap_or(path);
    let (Some((object, _)), Some((_, ending))) = (first.split_once('.'), first.rsplit_once('.')) else { return false };
    let is_attribute = listed(WORD_ENDINGS, &ending.to_ascii_lowercase());
    let may_be_attribute = is_attribute || listed(FORMAT_ENDINGS, ending);
    let is_known_code = listed(OWN_OBJECTS, object) || (listed(OBJECTS, object) && (may_be_attribute || first != path));
    if is_known_code || (first == path && may_be_attribute && (precedes(BEFORE_CODE, 1) || follows(AFTER_CODE, 1))) {
        return !precedes("file", 1) && !follows("file exists", 1);
    }
    let is_open = match object {
        _ if first != path || listed(FILES_WITH_WORD_ENDING, path) => false,
        // `.gitignore` and `.npmrc`, but `.then` and `.active`
        "" => !path.starts_with(".env") && !["git", "rc", "ignore", "config"].iter().any(|part| path.contains(part)),
        _ => is_attribute,
    };
    is_open && !precedes(BEFORE_FILE, 2) && !follows(AFTER_FILE, 2)
}

fn is_among(list: &str, word: &str) -> bool {
    listed(list, &word.trim_matches(|c: char| !c.is_alphabetic()).to_ascii_lowercase())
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
