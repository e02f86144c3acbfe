//! pnpm and turbo run a workspace's packages at once, and label each line with the package and script that printed it.

use std::collections::BTreeMap;

/// The lines of each label, without it. Those that bear none come first.
pub fn split<'a>(lines: &[&'a str]) -> Vec<Vec<&'a str>> {
    let mut unlabelled = Vec::new();
    let mut streams: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for &line in lines {
        let labelled = streams.iter_mut().find_map(|(label, stream)| {
            let rest = line.strip_prefix(label)?.strip_prefix(':')?;
            Some((stream, rest.strip_prefix(' ').or(rest.is_empty().then_some(rest))?))
        });
        if let Some((stream, text)) = labelled {
            stream.push(text);
        } else if let Some(label) = announced(line) {
            streams.entry(label).or_default();
        } else {
            unlabelled.push(line);
        }
    }
    [unlabelled].into_iter().chain(streams.into_values()).collect()
}

/// `packages/app test$ node --test`, or `app:test: cache miss, executing 1f0c`
fn announced(line: &str) -> Option<&str> {
    if let Some((label, _)) = line.split_once(": cache ").filter(|(label, _)| !label.contains(' ')) {
        return label.contains(':').then_some(label);
    }
    let (label, _) = line.split_once("$ ")?;
    let (package, script) = label.split_once(' ')?;
    (!package.is_empty() && !script.is_empty() && !script.contains(' ')).then_some(label)
}
