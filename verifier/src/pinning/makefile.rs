//! Just enough of make to see which recipes a goal runs.

use std::collections::HashMap;

use jeden_contracts::text::without_bom;

/// In the order in which make looks for them.
pub const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

#[derive(Default)]
pub struct Makefile {
    pub includes: Vec<String>,
    rules: Vec<Rule>,
    variables: HashMap<String, String>,
}

struct Rule {
    targets: Vec<String>,
    prerequisites: String,
    recipe: String,
}

impl Makefile {
    pub fn read(&mut self, text: &str) {
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        for line in
            without_bom(text).replace("\r\n", "\n").replace("\\\n", " ").lines().filter(|line| !line.starts_with('#'))
        {
            let assignment = line.split_once('=').map(|(name, value)| (name.trim_end_matches([':', '?', ' ']), value));
            if let (Some(step), Some(rule)) = (line.strip_prefix('\t'), self.rules.last_mut()) {
                rule.recipe += &format!("{}\n", step.trim_start_matches(['@', '-', '+']));
            } else if let Some(files) = line.trim_start_matches(['-', 's']).strip_prefix("include ") {
                self.includes.extend(words(&self.expand(files)));
            } else if let Some((name, value)) = assignment.filter(|(name, _)| !name.contains(':')) {
                self.variables.insert(name.to_owned(), self.expand(value.trim()));
            } else if let Some((targets, rest)) = line.split_once(':') {
                let (prerequisites, recipe) = rest.split_once(';').unwrap_or((rest, ""));
                let (prerequisites, recipe) = (prerequisites.to_owned(), format!("{recipe}\n"));
                self.rules.push(Rule { targets: words(&self.expand(targets)), prerequisites, recipe });
            }
        }
    }

    pub fn default_goal(&self) -> Option<String> {
        self.rules.iter().flat_map(|rule| &rule.targets).find(|target| !target.starts_with('.')).cloned()
    }

    pub fn knows(&self, goal: &str) -> bool {
        let matches = |target: &String| match target.split_once('%') {
            Some((start, end)) => goal.starts_with(start) && goal.ends_with(end),
            None => target == goal,
        };
        self.rules.iter().flat_map(|rule| &rule.targets).any(matches)
    }

    /// Whether a rule names `goal` itself, and not by a pattern.
    pub fn names(&self, goal: &str) -> bool {
        self.rules.iter().flat_map(|rule| &rule.targets).any(|target| target == goal)
    }

    /// The recipes of `goals` and of all that they depend on.
    pub fn recipes(&self, goals: &[String]) -> String {
        let (mut wanted, mut script, mut next) = (goals.to_vec(), String::new(), 0);
        while let Some(goal) = wanted.get(next).cloned() {
            for rule in self.rules.iter().filter(|rule| rule.targets.contains(&goal)) {
                script += &self.expand(&rule.recipe);
                for prerequisite in self.expand(&rule.prerequisites).split_whitespace() {
                    if !wanted.iter().any(|known| known == prerequisite) {
                        wanted.push(prerequisite.to_owned());
                    }
                }
            }
            next += 1;
        }
        script
    }

    fn expand(&self, text: &str) -> String {
        const LONGEST_VALUE: usize = 4096;
        let variables = self.variables.iter().filter(|(_, value)| value.len() <= LONGEST_VALUE);
        variables.fold(text.replace("$(MAKE)", "make"), |text, (name, value)| {
            text.replace(&format!("$({name})"), value).replace(&format!("${{{name}}}"), value)
        })
    }
}
