//! Skills: folders with a `SKILL.md`. A prompt only lists them, and the model reads the one that it needs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::reader::{is_closed, plain_text, read_start};
use crate::Sources;

/// In the user's home and in each folder of the project. Of two skills with one name, the later wins.
const PLACES: [&str; 3] = [".claude/skills", ".agents/skills", ".jeden/skills"];
const MAIN_FILE: &str = "SKILL.md";
const FRONT_MATTER_BYTES: usize = 16 * 1024;
const FILE_BYTES: usize = 512_000;
const DESCRIPTION_BYTES: usize = 1024;

#[derive(Debug, Clone, Default)]
pub struct Skills {
    by_name: BTreeMap<String, Skill>,
    masked: Vec<PathBuf>,
    /// Skills that were skipped, and why.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone)]
struct Skill {
    description: String,
    /// Its author wants it used only when a request names it.
    is_unlisted: bool,
    folder: PathBuf,
    /// The folder that its files may not link out of.
    bound: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case", default)]
struct FrontMatter {
    name: Option<String>,
    description: Option<String>,
    disable_model_invocation: bool,
}

impl Sources {
    /// The user's skills, then the project's. None may lie in a `masked` path.
    pub fn skills(&self, masked: &[PathBuf]) -> Skills {
        let mut skills = Skills { masked: masked.to_vec(), ..Skills::default() };
        let folders = self.project_folders();
        let users = self.user_home().into_iter().map(|home| (home, None));
        let projects =
            folders.iter().rev().map(|folder| (folder.as_path(), self.repository(&folders).or(Some(folder))));
        for (top, bound) in users.chain(projects) {
            let entries = PLACES.iter().flat_map(|place| sorted_entries(&top.join(place)));
            for folder in entries.filter(|folder| folder.join(MAIN_FILE).is_file()) {
                if let Err(why) = skills.add(&folder, bound) {
                    skills.warnings.push(format!("the skill in {} was skipped: {why}", folder.display()));
                }
            }
        }
        skills
    }
}

fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries
}

impl Skills {
    /// One line for each skill. Descriptions are shortened until all fit in about `max_bytes`.
    pub fn listing(&self, max_bytes: usize) -> String {
        let listed: Vec<_> = self.by_name.iter().filter(|(_, skill)| !skill.is_unlisted).collect();
        let share = (max_bytes / listed.len().max(1)).min(DESCRIPTION_BYTES);
        let line = |(name, skill): &(&String, &Skill)| {
            let length = skill.description.floor_char_boundary(share.saturating_sub(name.len()));
            format!("- {name}: {}", &skill.description[..length])
        };
        listed.iter().map(line).collect::<Vec<_>>().join("\n")
    }

    /// A file of a skill's folder, below a line that says where that is. The error is written for the model.
    pub fn read(&self, name: &str, file: Option<&str>) -> Result<String, String> {
        let skill = self.by_name.get(name).ok_or_else(|| {
            let names: Vec<_> = self.by_name.keys().map(String::as_str).collect();
            if names.is_empty() {
                "there are no skills here".to_owned()
            } else {
                format!("there is no skill `{name}`. Use one of: {}", names.join(", "))
            }
        })?;
        let file = file.unwrap_or(MAIN_FILE);
        let bound = if file == MAIN_FILE { skill.bound.as_ref() } else { Some(&skill.folder) };
        let text = self.text_of(&skill.folder.join(file), bound, FILE_BYTES);
        let text = text.map_err(|why| format!("cannot read {file} of the skill {name}: {why}"))?;
        Ok(format!("[{file} of the skill {name}, whose files are in {}]\n{text}", skill.folder.display()))
    }

    fn add(&mut self, folder: &Path, bound: Option<&PathBuf>) -> Result<(), String> {
        let real = folder.canonicalize().map_err(|error| error.to_string())?;
        if bound.is_some_and(|bound| !real.starts_with(bound)) {
            return Err("it links to a folder outside the project".into());
        }
        let text = self.text_of(&real.join(MAIN_FILE), bound, FRONT_MATTER_BYTES)?;
        let front = FrontMatter::of(&text);
        let name = front.name.unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into_owned());
        let description = one_line(&front.description.unwrap_or_default());
        let skill =
            Skill { description, is_unlisted: front.disable_model_invocation, folder: real, bound: bound.cloned() };
        self.by_name.insert(one_line(&name), skill);
        Ok(())
    }

    fn text_of(&self, path: &Path, bound: Option<&PathBuf>, limit: usize) -> Result<String, String> {
        let real = path.canonicalize().map_err(|error| error.to_string())?;
        if bound.is_some_and(|bound| !real.starts_with(bound)) || is_closed(&real, &self.masked) || !real.is_file() {
            return Err("it is no file of the skill's own".into());
        }
        read_start(&real, limit).map(|bytes| plain_text(&bytes)).map_err(|error| error.to_string())
    }
}

impl FrontMatter {
    fn of(text: &str) -> Self {
        let Some((yaml, _)) = text.strip_prefix("---").and_then(|rest| rest.split_once("\n---")) else {
            return Self::default();
        };
        // "description: Use when: …" is no YAML, but other agents take it, so many skills have it.
        let value = |key: &str| {
            let written = yaml.lines().find_map(|line| line.strip_prefix(key))?.trim();
            Some(serde_saphyr::from_str(written).unwrap_or_else(|_| written.to_owned()))
        };
        serde_saphyr::from_str(yaml).unwrap_or_else(|_| Self {
            name: value("name:"),
            description: value("description:"),
            disable_model_invocation: value("disable-model-invocation:").is_some_and(|word| word == "true"),
        })
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
