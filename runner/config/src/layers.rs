//! Merges the layers, and remembers where each value came from.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::document::{Document, leaves};
use crate::keys::{KEYS, Key, Kind, Project, Setting, unknown};
use crate::{Error, Result, Settings};

/// Everything that settings are read from.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    /// The user's `.jeden` folder.
    pub home: PathBuf,
    pub workspace: PathBuf,
    pub environment: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default)]
pub struct Config {
    pub settings: Settings,
    /// Unknown keys, and keys that a project may not set.
    pub warnings: Vec<String>,
    given: BTreeMap<String, Given>,
}

#[derive(Debug, Clone)]
struct Given {
    setting: Setting,
    value: Value,
    origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "origin", content = "from", rename_all = "lowercase")]
pub enum Origin {
    Default,
    User(PathBuf),
    Project(PathBuf),
    Environment(String),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("default"),
            Self::User(path) => write!(f, "user ({})", path.display()),
            Self::Project(path) => write!(f, "project ({})", path.display()),
            Self::Environment(variable) => write!(f, "environment ({variable})"),
        }
    }
}

/// One setting, fit to be shown: secret values are masked.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Entry {
    pub key: String,
    pub value: Value,
    #[serde(flatten)]
    pub origin: Origin,
    pub description: &'static str,
    /// The environment variable that sets it.
    pub variable: String,
}

impl Entry {
    /// The value as it would be typed.
    pub fn text(&self) -> String {
        match &self.value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }
}

impl Sources {
    pub fn load(&self) -> Result<Config> {
        let mut config = self.user_layers()?;
        if !self.workspace_is_user_home() {
            let path = self.project_file();
            config.lay_file(&path, &Origin::Project(path.clone()))?;
        }
        config.lay_environment(&self.environment)?;

        let mut tree = json!({});
        for given in config.given.values_mut() {
            if matches!(given.setting.key.kind, Kind::Path | Kind::Paths) {
                self.expand_tilde(&mut given.value);
            }
            *given.setting.path.iter().fold(&mut tree, |node, part| &mut node[part]) = given.value.clone();
        }
        config.settings = serde_json::from_value(tree)
            .map_err(|error| Error::Value { key: "settings".into(), problem: error.to_string() })?;
        Ok(config)
    }

    /// What the user's own files give, whatever a project or a variable puts above it.
    pub fn user_entry(&self, key: &str) -> Result<Entry> {
        self.user_layers()?.get(key)
    }

    /// The file that edits of the user's settings go to.
    pub fn user_file(&self) -> PathBuf {
        self.home.join("config.yml")
    }

    pub(crate) fn project_file(&self) -> PathBuf {
        self.workspace.join(".jeden/config.json")
    }

    /// What the user's files give, not yet turned into settings.
    pub(crate) fn user_layers(&self) -> Result<Config> {
        let mut config = Config::default();
        for path in self.user_files() {
            config.lay_file(&path, &Origin::User(path.clone()))?;
        }
        Ok(config)
    }

    /// The later one wins.
    pub(crate) fn user_files(&self) -> [PathBuf; 2] {
        [self.home.join("config.json"), self.user_file()]
    }

    /// Then the project's `.jeden` is the user's own, and is read once.
    fn workspace_is_user_home(&self) -> bool {
        let project = self.workspace.join(".jeden").canonicalize();
        project.is_ok_and(|project| self.home.canonicalize().is_ok_and(|home| home == project))
    }

    pub(crate) fn user_home(&self) -> Option<&Path> {
        self.environment.get("HOME").map(Path::new).or(self.home.parent())
    }

    fn expand_tilde(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.expand_tilde(item)),
            Value::String(text) => {
                if let (Ok(rest), Some(home)) = (Path::new(text).strip_prefix("~"), self.user_home()) {
                    *text = home.join(rest).to_string_lossy().into_owned();
                }
            }
            _ => {}
        }
    }
}

impl Config {
    pub fn get(&self, key: &str) -> Result<Entry> {
        Ok(self.entry(&Setting::named(key)?))
    }

    /// Every key in the table's order; prices only where they are given.
    pub fn list(&self) -> Vec<Entry> {
        let fixed = KEYS.iter().filter(|key| !key.is_per_model()).filter_map(|key| Setting::find(key.name));
        let given = self.given.values().map(|given| given.setting.clone());
        let priced = given.filter(|setting| setting.key.is_per_model());
        fixed.chain(priced).map(|setting| self.entry(&setting)).collect()
    }

    fn entry(&self, setting: &Setting) -> Entry {
        let key = setting.name();
        let language = self.settings.ui.language;
        let value = match (key.as_str(), self.given.get(&key)) {
            ("secrets.values", _) => vec!["[REDACTED]"; self.settings.secrets.values.len()].into(),
            (_, Some(given)) => given.value.clone(),
            ("contracts.communication", None) => self.settings.contracts.communication(language).text.into(),
            ("contracts.functionality", None) => self.settings.contracts.functionality(language).text.into(),
            (_, None) => setting.path.iter().fold(&json!(Settings::default()), |node, part| &node[part]).clone(),
        };
        let origin = self.given.get(&key).map_or(Origin::Default, |given| given.origin.clone());
        Entry { key, value, origin, description: setting.key.about, variable: setting.key.variable() }
    }

    pub(crate) fn lay_file(&mut self, path: &Path, origin: &Origin) -> Result<()> {
        Document::open(path)?.map_or(Ok(()), |document| self.lay_document(&document, origin))
    }

    pub(crate) fn lay_document(&mut self, document: &Document, origin: &Origin) -> Result<()> {
        let (path, tree) = (&document.path, document.tree()?);
        for (spelling, value) in leaves(&tree) {
            let name = spelling.join(".");
            if value.is_null() || name == "$schema" {
                continue;
            }
            let Some(setting) = Setting::find(&name) else {
                self.warnings.push(format!("{}: {}", path.display(), unknown(&name)));
                continue;
            };
            let value = setting
                .read(value.clone())
                .map_err(|problem| document.malformed(document.locate(&spelling), format!("{name}: {problem}")))?;
            if matches!(origin, Origin::Project(_)) && !setting.project_may_set(&value) {
                self.warnings.push(format!("{}: ignored: {}", path.display(), Error::NotForProjects { key: name }));
                continue;
            }
            self.lay(setting, value, origin.clone());
        }
        Ok(())
    }

    fn lay_environment(&mut self, environment: &BTreeMap<String, String>) -> Result<()> {
        for key in KEYS {
            for variable in key.alias.map(str::to_owned).into_iter().chain([key.variable()]) {
                // CI systems pass an unset input as an empty variable. Only a path gives "empty" a meaning.
                let text = environment.get(&variable).filter(|text| !text.is_empty() || key.kind == Kind::Path);
                if let Some(text) = text {
                    self.lay_variable(key, &variable, text).map_err(|problem| Error::Variable { variable, problem })?;
                }
            }
        }
        Ok(())
    }

    /// The variable of a key with a `*` holds the whole group, as JSON.
    fn lay_variable(&mut self, key: &Key, variable: &str, text: &str) -> Result<(), String> {
        let value: Value = if key.is_per_model() {
            serde_json::from_str(text).map_err(|error| format!("expected a JSON object: {error}"))?
        } else {
            text.into()
        };
        for (path, value) in leaves(&json!({ key.stem(): value })) {
            let setting = Setting::named(&path.join(".")).map_err(|error| error.to_string())?;
            let value = setting.read(value.clone())?;
            self.lay(setting, value, Origin::Environment(variable.to_owned()));
        }
        Ok(())
    }

    fn lay(&mut self, setting: Setting, mut value: Value, origin: Origin) {
        let name = setting.name();
        if setting.key.project == Project::Adds
            && let Some(Given { value: Value::Array(below), .. }) = self.given.remove(&name)
            && let Value::Array(items) = &mut value
        {
            items.splice(0..0, below);
        }
        self.given.insert(name, Given { setting, value, origin });
    }
}
