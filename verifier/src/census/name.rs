//! Test names, as runners print them and as people abbreviate them.

/// The test without its generated parameters: `t.py::test_a[1]` and `pkg::TestA/one` belong to `…::test_a`, `…::TestA`.
pub fn family(name: &str) -> &str {
    let Some(start) = name.find("::").filter(|_| !name.contains(" > ")) else { return name };
    name[start..].find(['[', '/']).map_or(name, |end| &name[..start + end])
}

/// The test's own title, which it keeps when it moves to another file or suite.
pub fn title(name: &str) -> &str {
    let name = family(name);
    if let Some((_, title)) = name.rsplit_once(" > ") {
        return title;
    }
    let name = name.split_once(".rs - ").map_or(name, |(_, item)| item);
    let name = name.rsplit("::").next().unwrap_or(name);
    if name.contains(' ') { name } else { name.rsplit('.').next().unwrap_or(name) }
}

/// Whether `short` is the name, or its end from a word boundary on, with or without its parameters.
pub fn ends_with(name: &str, short: &str) -> bool {
    let short = spelling(short);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    !short.is_empty()
        && [name, family(name)]
            .iter()
            .any(|name| spelling(name).strip_suffix(&short).is_some_and(|before| !before.ends_with(is_word)))
}

/// Whether `pattern` names this test, or the file or suite that holds it.
pub fn covers(pattern: &str, name: &str) -> bool {
    ends_with(name, pattern) || spelling(name).starts_with(&format!("{}.", spelling(pattern)))
}

/// One spelling for the separators of all runners, and for unittest's `test_a (module.Case.test_a)`.
fn spelling(name: &str) -> String {
    let name = name.trim();
    let bracketed = name.strip_suffix(')').and_then(|rest| rest.split_once(" ("));
    let name = bracketed.filter(|(method, id)| id.ends_with(&format!(".{method}"))).map_or(name, |(_, id)| id);
    [".py::", "::", " > ", " › ", "/"]
        .iter()
        .fold(name.to_owned(), |name, separator| name.replace(separator, "."))
        .trim_end_matches(".py")
        .to_owned()
}

/// Up to five names, for a message.
pub fn list<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 5;
    let names: Vec<T> = names.into_iter().collect();
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
