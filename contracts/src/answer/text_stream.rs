//! Shows an answer while it arrives.

/// Picks the top-level `text` string out of an action that comes in pieces.
#[derive(Debug, Default)]
pub struct TextStream {
    depth: usize,
    last_string: String,
    /// The next value belongs to the top-level key `text`.
    wanted: bool,
    in_string: bool,
    escape: String,
    form: Form,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum Form {
    #[default]
    Action,
    Words,
    /// The first character decides.
    Either,
}

impl TextStream {
    /// For an answer that may as well be plain words, which pass as they are.
    pub fn or_plain_words() -> Self {
        Self { form: Form::Either, ..Self::default() }
    }

    /// What `piece` adds to the text, unescaped.
    pub fn push(&mut self, piece: &str) -> String {
        if let (Form::Either, Some(first)) = (self.form, piece.trim_start().chars().next()) {
            // Reasoning, a fence or a leaked call is shown only once the whole has been read.
            self.form = if "{[<`".contains(first) { Form::Action } else { Form::Words };
        }
        if self.form == Form::Words {
            return piece.to_owned();
        }
        let mut text = String::new();
        for character in piece.chars() {
            if !self.in_string {
                self.structure(character);
            } else if let Some(content) = self.content(character) {
                if self.wanted { &mut text } else { &mut self.last_string }.push(content);
            }
        }
        text
    }

    fn structure(&mut self, character: char) {
        match character {
            '"' if self.depth > 0 => {
                self.in_string = true;
                self.last_string.clear();
            }
            '{' => (self.depth, self.wanted) = (self.depth + 1, false),
            '}' => (self.depth, self.wanted) = (self.depth.saturating_sub(1), false),
            ':' => self.wanted = self.depth == 1 && self.last_string == "text",
            ',' | '[' => self.wanted = false,
            _ => {}
        }
    }

    fn content(&mut self, character: char) -> Option<char> {
        const SURROGATE_PAIR: usize = r"\ud83d\ude00".len();
        match character {
            '"' if self.escape.is_empty() => self.in_string = false,
            _ if self.escape.is_empty() && character != '\\' => return Some(character),
            _ => {
                self.escape.push(character);
                let decoded = serde_json::from_str(&format!("\"{}\"", self.escape)).ok();
                if decoded.is_some() || self.escape.len() >= SURROGATE_PAIR {
                    self.escape.clear();
                }
                return decoded;
            }
        }
        None
    }
}
