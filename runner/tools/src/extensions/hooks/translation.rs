//! Finds the other agent's name and fields for each of our tools.

use serde_json::Value;

use super::likeness::{Field, Likeness};
use crate::context::Context;
use crate::files::{self, Intent};
use crate::front_door;

impl Likeness {
    /// Never empty: a call that is like no other has one without names or fields.
    pub(super) fn of(tool: &str, input: &Value, cx: &Context<'_>) -> Vec<Self> {
        let mut found = Vec::from_iter(command(tool, input).or_else(|| lookup(tool, input, cx)));
        found.extend(changes(tool, input, cx));
        if found.is_empty() { vec![Self::default()] } else { found }
    }

    fn named(names: &'static [&'static str]) -> Self {
        Self { names, ..Self::default() }
    }

    fn with(mut self, name: &'static str, value: impl Into<Value>, source: Option<&'static str>) -> Self {
        self.fields.push(Field { name, value: value.into(), source });
        self
    }

    /// Shows an input under another name.
    fn showing(self, name: &'static str, source: &'static str, input: &Value) -> Self {
        match input.pointer(source) {
            Some(value) => self.with(name, value.clone(), Some(source)),
            None => self,
        }
    }

    /// `file_path` is absolute, and free of the selector, tag or entry that our paths may end in.
    fn at(self, path: &str, source: Option<&'static str>, cx: &Context<'_>) -> Self {
        let file = match front_door::file_named_by(path, cx.jail()) {
            Some(place) => cx.jail().absolute(&place),
            None => cx.jail().root().join(path),
        };
        self.with("file_path", file.to_string_lossy(), source).with("path", path, source)
    }
}

fn command(tool: &str, input: &Value) -> Option<Likeness> {
    let text = |name: &str| input[name].as_str().unwrap_or_default();
    let arguments = input["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let bash = Likeness::named(&["Bash"]).showing("timeout", "/timeoutMs", input);
    let line = match tool {
        "run_command" => {
            return Some(bash.showing("command", "/command", input).showing("run_in_background", "/background", input));
        }
        "run_process" => shlex::try_join([text("command")].into_iter().chain(arguments)),
        "run_package_script" => shlex::try_join(["npm", "run", text("script")].into_iter().chain(arguments)),
        "python_eval" => shlex::try_join(["python3", "-c", text("code")]),
        "node_eval" => shlex::try_join(["node", "-e", text("code")]),
        "ssh_exec" => shlex::try_join(["ssh", text("host"), text("command")]),
        _ => return None,
    };
    // Only a NUL cannot be quoted.
    Some(bash.with("command", line.unwrap_or_else(|_| input.to_string()), None))
}

fn lookup(tool: &str, input: &Value, cx: &Context<'_>) -> Option<Likeness> {
    Some(match tool {
        "read" | "read_file" | "read_image" | "read_binary_file" | "read_document" | "read_archive" | "read_sqlite" => {
            Likeness::named(&["Read"]).at(input["path"].as_str()?, Some("/path"), cx)
        }
        "grep_regex" => Likeness::named(&["Grep"]).showing("pattern", "/expr", input),
        "search_files" | "search_text" | "ast_search" => Likeness::named(&["Grep"]).showing("pattern", "/query", input),
        "glob_paths" => Likeness::named(&["Glob"]).showing("pattern", "/patterns/0", input),
        "list_dir" => Likeness::named(&["LS"]),
        "fetch_url" | "fetch_readable_url" => Likeness::named(&["WebFetch"]),
        "delegate_task" => Likeness::named(&["Agent", "Task"]).showing("prompt", "/task", input),
        "read_skill" => Likeness::named(&["Skill"]).showing("skill", "/name", input),
        "todo" => Likeness::named(&["TodoWrite"]),
        _ => return None,
    })
}

fn changes(tool: &str, input: &Value, cx: &Context<'_>) -> Vec<Likeness> {
    let text = |name: &str| input[name].as_str().unwrap_or_default();
    let joined = |list: &str, name: &str| {
        let texts = input[list].as_array().into_iter().flatten().filter_map(|item| item[name].as_str());
        texts.collect::<Vec<_>>().join("\n")
    };
    let at_path = |intent| vec![change(intent).at(text("path"), Some("/path"), cx)];
    match tool {
        "write" | "write_file" | "write_archive" => {
            let write = Likeness::named(&["Write"]).showing("content", "/content", input);
            vec![write.at(text("path"), Some("/path"), cx)]
        }
        "apply_patch" if !text("input").is_empty() => {
            let part = |(path, intent): (&str, Intent)| {
                let own_name = own_tool(&intent);
                Likeness { own_name, ..change(intent).at(path, None, cx) }
            };
            files::patch_intents(text("input")).into_iter().map(part).collect()
        }
        "apply_patch" => {
            at_path(Intent::Edit { old: joined("replacements", "old"), new: joined("replacements", "new") })
        }
        "edit_file" => at_path(Intent::Edit { old: String::new(), new: joined("ops", "content") }),
        "write_sqlite" => at_path(Intent::Edit { old: String::new(), new: input["row"].to_string() }),
        "delete_file" => at_path(Intent::Delete),
        "move_file" => vec![
            change(Intent::MoveAway).at(text("from"), Some("/from"), cx),
            Likeness::named(&["Write", "Edit"]).at(&files::destination(text("from"), text("to")), Some("/to"), cx),
        ],
        "edit" => {
            let intents = files::tagged_intents(text("patch"));
            intents.into_iter().map(|(path, intent)| change(intent).at(path, None, cx)).collect()
        }
        #[cfg(feature = "ast")]
        "ast_rewrite" => {
            let edit = || change(Intent::Edit { old: text("query").into(), new: text("replacement").into() });
            crate::syntax::files_to_rewrite(input, cx).iter().map(|path| edit().at(path, None, cx)).collect()
        }
        _ => Vec::new(),
    }
}

/// The other agent has no tool that deletes or moves, so a guard on writing a file holds for those too.
fn change(intent: Intent) -> Likeness {
    match intent {
        Intent::Write { content } => Likeness::named(&["Write"]).with("content", content, None),
        Intent::Edit { old, new } => {
            Likeness::named(&["Edit", "MultiEdit"]).with("old_string", old, None).with("new_string", new, None)
        }
        Intent::Delete | Intent::MoveAway => Likeness { removes_file: true, ..Likeness::named(&["Edit", "Write"]) },
    }
}

fn own_tool(intent: &Intent) -> Option<&'static str> {
    match intent {
        Intent::Write { .. } => Some("write_file"),
        Intent::Delete => Some("delete_file"),
        Intent::MoveAway => Some("move_file"),
        Intent::Edit { .. } => None,
    }
}
