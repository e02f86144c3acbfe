//! Which values are secret. Redacting too little leaks a key; redacting a common word makes files unreadable.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use crate::credentials::{KEY_VARIABLES, is_service_credential};
use crate::dotenv;

pub const DEFAULT_MIN_LENGTH: usize = 8;
const MAX_DOTENV_BYTES: u64 = 1 << 20;

/// A name that ends one of its words with one of these is a secret's: `NPM_TOKEN`, `PGPASSWORD`, `apiKey`.
const SECRET_ENDINGS: &[&str] =
    &["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "ACCESSKEY", "ACCOUNTKEY"];
const SECRET_WORDS: &[&str] =
    &["AUTH", "AUTHORIZATION", "COOKIE", "CREDENTIAL", "CREDENTIALS", "DSN", "KEY", "PASS", "PAT", "SALT", "WEBHOOK"];
/// A name that ends in one of these says where or what a thing is, and does not hold it: `TOKEN_FILE`.
const PLAIN_LAST_WORDS: &[&str] = &[
    "BUCKET", "DIR", "DOMAIN", "EMAIL", "ENV", "FILE", "HEADER", "HOST", "IMAGE", "METHOD", "MODE", "MODEL", "NAME",
    "PATH", "PROVIDER", "REGION", "SOCK", "TYPE", "USER", "USERNAME", "VERSION",
];
const KEY_PREFIXES: &[&str] =
    &["sk-", "sk_live_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "AIza", "hf_"];
/// Stand-in passwords of development set-ups, which are also everyday words in their code.
const PLACEHOLDERS: &[&str] =
    &["changeme", "development", "disabled", "localhost", "password", "postgres", "production", "required"];

/// Collects secret values, from which it builds a [`Redactor`](crate::Redactor).
#[derive(Clone)]
pub struct Secrets {
    min_length: usize,
    spellings: BTreeSet<String>,
}

impl Default for Secrets {
    fn default() -> Self {
        Self::new(DEFAULT_MIN_LENGTH)
    }
}

impl Secrets {
    /// Discovery passes over values shorter than `min_length`.
    pub fn new(min_length: usize) -> Self {
        Self { min_length, spellings: BTreeSet::new() }
    }

    /// Adds a value that is known to be secret, however short or plain.
    pub fn add(&mut self, value: &str) {
        let value = value.trim();
        if value.is_empty() {
            return;
        }
        // As it would be printed inside JSON or source code.
        self.spellings.insert(value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
        self.spellings.insert(value.to_owned());
        // Searches and numbered listings show a multi-line key one line at a time.
        let lines = value.lines().map(str::trim).filter(|line| line.len() >= 16 && !line.starts_with("-----"));
        self.spellings.extend(lines.map(str::to_owned));
    }

    /// Adds the values of those environment variables that look secret.
    pub fn discover(&mut self, variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) {
        for (name, value) in variables {
            self.consider(name.as_ref(), value.as_ref());
        }
    }

    /// Adds the secrets of one `.env` file. There, a value that looks generated is secret under any name.
    pub fn discover_dotenv(&mut self, text: &str) {
        for entry in dotenv::parse(text) {
            for value in [entry.value.as_str(), entry.written] {
                self.consider(entry.name, value);
                if looks_generated(value) && !has_plain_name(&words(entry.name)) {
                    self.add_discovered(value);
                }
            }
        }
    }

    /// Adds the secrets of `.env`, `.env.local`, `prod.env`, `.envrc` and the like in one folder.
    /// A file that cannot be read here cannot be shown to a model either, so it is passed over.
    pub fn discover_folder(&mut self, folder: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_name().to_str().is_some_and(dotenv::is_file_name) {
                self.discover_file(&entry.path());
            }
        }
    }

    pub fn discover_file(&mut self, path: &Path) {
        let mut bytes = Vec::new();
        if path.is_file() && File::open(path).and_then(|f| f.take(MAX_DOTENV_BYTES).read_to_end(&mut bytes)).is_ok() {
            self.discover_dotenv(&String::from_utf8_lossy(&bytes));
        }
    }

    pub(crate) fn spellings(&self) -> &BTreeSet<String> {
        &self.spellings
    }

    fn consider(&mut self, name: &str, value: &str) {
        for credential in url_credential(value).into_iter().chain(secret_parameters(value)) {
            self.add_discovered(credential);
        }
        let known_key = value.len() >= 20 && KEY_PREFIXES.iter().any(|prefix| value.starts_with(prefix));
        if known_key || KEY_VARIABLES.contains(&name) || is_service_credential(name) || names_secret(name, value) {
            self.add_discovered(value);
        }
    }

    fn add_discovered(&mut self, value: &str) {
        let is_reference = value.starts_with("${") || value.starts_with("$(");
        let is_placeholder = PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(value));
        if value.trim().chars().count() >= self.min_length && !is_reference && !is_placeholder {
            self.add(value);
        }
    }
}

fn words(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).map(str::to_uppercase).collect()
}

fn has_plain_name(words: &[String]) -> bool {
    words.last().is_some_and(|last| PLAIN_LAST_WORDS.contains(&last.as_str()))
}

fn names_secret(name: &str, value: &str) -> bool {
    let words = words(name);
    let has = |word: &str| words.iter().any(|each| each == word);
    let is_secret_word =
        |word: &String| SECRET_WORDS.contains(&word.as_str()) || SECRET_ENDINGS.iter().any(|end| word.ends_with(end));
    // `MYSQL_PWD` is a password and `PWD` a folder; `AUTH_URL` is an address and `WEBHOOK_URL` a capability.
    let named = words.iter().any(is_secret_word) || (words.len() > 1 && has("PWD"));
    let is_address = value.contains("://") && !has("WEBHOOK") && !has("DSN");
    let is_key_file = value.starts_with(['/', '~', '.']) && value.contains('/') && value.contains('.');
    named && !has_plain_name(&words) && !is_address && !is_key_file && !name.starts_with("GIT_CONFIG_KEY_")
}

/// The password, or a token that stands in the user's place.
fn url_credential(value: &str) -> Option<&str> {
    let (_, rest) = value.split_once("://")?;
    let (user_info, _) = rest.split(['/', '?']).next()?.rsplit_once('@')?;
    user_info.split_once(':').map(|(_, password)| password).or(Some(user_info).filter(|user| looks_generated(user)))
}

/// Those of an address or a connection string: `?token=…`, `Server=db;Password=…`.
fn secret_parameters(value: &str) -> impl Iterator<Item = &str> {
    let has_parameters = value.contains("://") || value.contains(';');
    let parameters = value.split(['?', '&', ';']).filter(move |_| has_parameters).filter_map(|p| p.split_once('='));
    let is_signature = |name: &str| words(name).last().is_some_and(|word| word == "SIG" || word == "SIGNATURE");
    parameters
        .filter(move |(name, value)| !name.contains(['/', ':']) && (is_signature(name) || names_secret(name, value)))
        .map(|(_, value)| value)
}

fn looks_generated(value: &str) -> bool {
    value.len() >= 16
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_ascii_alphabetic())
        && !value.contains(char::is_whitespace)
        && !value.contains("://")
        && !value.starts_with(['/', '~', '.'])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Redactor;

    fn discovered<'a>(variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Redactor {
        let mut secrets = Secrets::default();
        secrets.discover(variables);
        secrets.redactor()
    }

    #[test]
    fn secrets_are_told_from_settings() {
        let cases = [
            ("DEPLOY_TOKEN", "made-up-value", "[REDACTED]"),
            ("PGPASSWORD", "made-up-value", "[REDACTED]"),
            ("MYSQL_PWD", "made-up-value", "[REDACTED]"),
            ("npm_config__authToken", "made-up-value", "[REDACTED]"),
            ("AWS_SECRET_ACCESS_KEY", "/made+up/value", "[REDACTED]"),
            ("ANYTHING", "ghp_madeupmadeupmadeup", "[REDACTED]"),
            ("DATABASE_URL", "postgres://app:made-up-value@db/app", "postgres://app:[REDACTED]@db/app"),
            ("SLACK_WEBHOOK_URL", "https://hooks.example/T0/B0", "[REDACTED]"),
        ];
        for (name, value, shown) in cases {
            assert_eq!(discovered([(name, value)]).redact(value), shown, "{name}");
        }
        let settings = [
            ("PWD", "/home/someone/project"),
            ("SSH_AUTH_SOCK", "/run/agent-socket"),
            ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/keys/app.json"),
            ("TOKENIZERS_PARALLELISM", "sometimes"),
            ("GIT_AUTHOR_NAME", "Some Author"),
            ("POSTGRES_PASSWORD", "postgres"),
            ("API_KEY", "short"),
        ];
        assert!(discovered(settings).is_empty());
    }

    #[test]
    fn a_dotenv_file_is_redacted_as_it_is_written_and_as_it_is_read() {
        let file = "NODE_ENV=development\nSTRIPE=made-up-0f93ab71-77\nPASSWORD=\"made\\tup\\\"value\"\n";
        let mut secrets = Secrets::default();
        secrets.discover_dotenv(file);
        let redactor = secrets.redactor();
        assert_eq!(redactor.redact(file), "NODE_ENV=development\nSTRIPE=[REDACTED]\nPASSWORD=\"[REDACTED]\"\n");
        assert_eq!(redactor.redact("made\tup\"value"), "[REDACTED]");
    }

    #[test]
    fn one_line_of_a_long_key_is_redacted() {
        let key = "-----BEGIN KEY-----\nmadeupmadeupmadeup01\nmadeupmadeupmadeup02\n-----END KEY-----";
        assert_eq!(Redactor::new([key]).redact("3: madeupmadeupmadeup02"), "3: [REDACTED]");
    }
}
