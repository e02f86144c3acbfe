//! The page's own files. They hold nothing of the user's, so they need no token.

pub const INDEX: &str = include_str!("assets/index.html");

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$((concat!("/", $name), include_str!(concat!("assets/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &files![
    "page.css",
    "page.js",
    "backlog.js",
    "cost.js",
    "decisions.js",
    "dialog.js",
    "dom.js",
    "drafts.js",
    "list.js",
    "parts.js",
    "requests.js",
    "review.js",
    "session.js",
    "settings.js",
    "store.js",
];

/// The media type and the content.
pub fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let (_, content) =
        FILES.iter().chain(&[("/review.css", jeden_reports::html::STYLE)]).find(|(name, _)| *name == path)?;
    Some((if path.ends_with(".css") { "text/css; charset=utf-8" } else { "text/javascript; charset=utf-8" }, content))
}
