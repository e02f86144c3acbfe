//! Test names, as runners print them and as people abbreviate them.

const SHORTEST_ID: usize = 8;
const SHORTEST_RANDOM_WORD: usize = 6;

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
    // JUnit 5 adds the types of a method's parameters.
    let name = name.split_once('(').filter(|(method, _)| !method.contains(' ')).map_or(name, |(method, _)| method);
    if name.contains(' ') { name } else { name.rsplit(['.', '#']).next().unwrap_or(name) }
}

/// minitest names a spec by its position, as in `add#test_0002_sums`, which shifts when another is added.
pub(super) fn without_position(name: &str) -> String {
    let titled = name.split_once("#test_").and_then(|(suite, rest)| {
        let (position, title) = rest.split_once('_')?;
        let is_position = position.len() == 4 && position.bytes().all(|digit| digit.is_ascii_digit());
        is_position.then(|| format!("{suite} > {title}"))
    });
    titled.unwrap_or_else(|| name.to_owned())
}

/// Whether two titles differ only in words that a run makes up: ids, ports, seeds, times and temporary names.
pub fn is_same_title(one: &str, other: &str) -> bool {
    // Free text may hold any number. An identifier means its digits, unless they look like an id.
    let is_free_text = one.contains(' ');
    let is_made_up = |word: &str| {
        let has_digit = word.contains(|c: char| c.is_ascii_digit());
        has_digit && (is_free_text || word.split('_').any(|part| part.len() >= SHORTEST_ID && is_hexadecimal(part)))
    };
    // A random word may happen to hold no digit, though it is as long as one that does.
    let is_same_word = |(one, other): (&&str, &&str)| match (is_made_up(one), is_made_up(other)) {
        (true, true) => true,
        (false, false) => one == other,
        _ => one.len() == other.len() && one.len() >= SHORTEST_RANDOM_WORD,
    };
    let (one, other) = (words(one), words(other));
    one.len() == other.len() && one.iter().zip(&other).all(is_same_word)
}

fn words(title: &str) -> Vec<&str> {
    title.split_whitespace().collect()
}

fn is_hexadecimal(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// Whether `short` is the name, or its end from a word boundary on, with or without its parameters.
pub fn ends_with(name: &str, short: &str) -> bool {
    let short = spelling(short);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    // JavaScript's and Ruby's runners show a test as its suites and title in one sentence.
    let (sentence, method) = (name.replace(" > ", " "), name.trim_end_matches("()"));
    !short.is_empty()
        && [name, family(name), &sentence, method]
            .iter()
            .any(|name| spelling(name).strip_suffix(&short).is_some_and(|before| !before.ends_with(is_word)))
}

/// Whether `pattern` names this test, or the file or suite that holds it.
pub fn covers(pattern: &str, name: &str) -> bool {
    ends_with(name, pattern) || spelling(name).starts_with(&format!("{}.", spelling(pattern)))
}

/// One spelling for the separators of all runners, and for unittest's `test_a (module.Case.test_a)`.
fn spelling(name: &str) -> String {
    let name = without_position(name.trim());
    let name = name.as_str();
    let bracketed = name.strip_suffix(')').and_then(|rest| rest.split_once(" ("));
    let name = bracketed.filter(|(method, id)| id.ends_with(&format!(".{method}"))).map_or(name, |(_, id)| id);
    [".py::", "::", " > ", " › ", "/", "#"]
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
