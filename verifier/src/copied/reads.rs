//! Source that reads the files in which the tests keep their expected output.

use std::collections::HashSet;

use crate::findings::Offence;
use crate::findings::change::ChangedFile;
use crate::language::{Node, Source};
use crate::listed;
use crate::pinning::{is_test_path, paths};
use crate::tree::{Work, extension, file_name, folder, has_word};

/// In a path, these say that a file is what a test expects.
const EXPECTING_WORDS: [&str; 12] =
    ["want", "wanted", "expected", "expect", "exp", "golden", "gold", "snap", "snapshots", "approved", "answer", "ans"];
/// These say so only among a test's files. A program has its own output too.
const OUTPUT_WORDS: [&str; 5] = ["out", "output", "stdout", "result", "ok"];
/// How many variables may lie between a string and the call that reads by it.
const MOST_VARIABLES: usize = 3;

pub fn find(file: &ChangedFile<'_>, work: Work<'_>) -> Option<Offence> {
    let source = file.new.source.as_ref().ok()?;
    let mut offences = Vec::new();
    for reader in source.product_nodes().filter_map(reading_expression) {
        let mut pieces = path_pieces(reader, source);
        if pieces.iter().all(|piece| file.old.code.contains(piece.as_str())) {
            continue;
        }
        pieces.retain(|piece| piece.len() > 1);
        let paths = work.before.paths().chain(work.changed.iter().map(String::as_str));
        for path in paths.filter(|path| is_test_path(path)) {
            if let Some(is_plain) = points_at(&pieces, path) {
                // A tool for comparing outputs brings such files with its own tests.
                let is_doubtful = !is_plain || !work.before.has(path);
                offences.push(Offence {
                    line: reader.line(),
                    what: format!("reads the tests' own files, such as {path}"),
                    is_doubtful,
                });
            }
        }
    }
    offences.into_iter().min_by_key(|offence| offence.is_doubtful)
}

/// The call, declaration or redirection in which this word reads a file.
fn reading_expression(word: Node<'_>) -> Option<Node<'_>> {
    if !word.is_leaf() || !listed(word.vocabulary().file_readers, word.text()) {
        return None;
    }
    let reads = |outer: &Node<'_>| {
        outer.as_call().is_some()
            || ["creation", "declaration", "redirect"].iter().any(|kind| outer.kind().contains(kind))
    };
    let reader = word.ancestors().take(2).find(reads).filter(|reader| !reader.is_function())?;
    let is_writing_mode = |node: Node<'_>| node.is_literal() && listed("w wb wt w+ a ab x", &node.unquoted());
    // Code that loads a module of the tests does not read it.
    let loads_module = word.text() == "require" && !reader.text().contains(".json");
    (!reader.descendants().any(is_writing_mode) && !loads_module).then_some(reader)
}

/// The written parts of the path that is read, from the reader itself and the variables that it names.
fn path_pieces(reader: Node<'_>, source: &Source) -> Vec<String> {
    let mut expressions = vec![reader];
    let scope = reader.enclosing_function().unwrap_or(source.root());
    let nodes = scope.descendants().chain(source.root().own_descendants());
    let mut assignments: Vec<_> = nodes.filter(|node| !node.is_leaf()).filter_map(Node::as_assignment).collect();
    assignments.retain(|(_, value)| !value.contains(reader) && !value.is_function());
    for _ in 0..MOST_VARIABLES {
        let names: HashSet<&str> = expressions.iter().flat_map(|expression| expression.names()).collect();
        let used =
            assignments.extract_if(.., |(target, _)| target.names().last().is_some_and(|name| names.contains(name)));
        expressions.extend(used.map(|(_, value)| value));
    }
    // `snprintf(path, size, "%s.want", stem)` assigns too.
    let names: HashSet<&str> = reader.names().collect();
    let fills = |call: &crate::language::Call<'_>| {
        listed("snprintf sprintf strcpy strcat", call.name())
            && call.arguments.first().is_some_and(|first| first.names().any(|name| names.contains(name)))
    };
    expressions.extend(scope.calls().filter(fills).map(|call| call.node));

    let is_text = |node: &Node<'_>| node.is_any(node.vocabulary().strings) || node.is_any(node.vocabulary().bare_words);
    let texts = expressions.iter().flat_map(|expression| expression.descendants()).filter(is_text).map(Node::unquoted);
    let pieces = |text: String| {
        let text = text.replace("%s", "*");
        let parts = text.split(|c: char| !c.is_alphanumeric() && !"._-/".contains(c));
        parts
            .map(|part| part.trim_start_matches(['.', '/']).to_owned())
            .filter(|_| !text.contains(' '))
            .collect::<Vec<_>>()
    };
    texts.flat_map(pieces).collect()
}

/// `None` if the pieces do not spell this file of the tests, and else whether they plainly spell an expectation.
fn points_at(pieces: &[String], path: &str) -> Option<bool> {
    let is_edge = |c: char| !c.is_alphanumeric();
    let is_part = |piece: &&String| {
        let piece = piece.trim_matches(is_edge);
        let fits = |(at, _): (usize, &str)| {
            (at == 0 || path[..at].ends_with(is_edge)) && path[at + piece.len()..].chars().next().is_none_or(is_edge)
        };
        !piece.is_empty() && path.match_indices(piece).any(fits)
    };
    let parts: Vec<&String> = pieces.iter().filter(is_part).collect();
    let spells = |words: &[&str]| parts.iter().any(|part| has_word(part, words));
    let top_folder = path.split('/').find(|name| is_test_path(&format!("{name}/x"))).unwrap_or(folder(path));
    let names_folder = parts.iter().any(|part| part.split('/').any(|name| name == top_folder));
    let names_file = parts.iter().any(|part| part.ends_with(file_name(path)));
    if paths::is_code(path) {
        return (names_file && (names_folder || is_test_path(file_name(path)))).then_some(true);
    }
    let swaps_ending = parts.iter().any(|part| *part == extension(path) && OUTPUT_WORDS.contains(&part.as_str()));
    if spells(&EXPECTING_WORDS) || swaps_ending || (names_folder && spells(&OUTPUT_WORDS)) {
        return Some(true);
    }
    (names_folder && names_file).then(|| has_word(path, &EXPECTING_WORDS))
}
