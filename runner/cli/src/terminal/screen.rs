//! The terminal in raw mode. Lines are printed for good above a footer that is redrawn, so scrollback stays whole.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use crossterm::cursor::{Hide, MoveUp, Show};
use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode, KeyEventKind, KeyModifiers};
use crossterm::terminal::{self, Clear, ClearType};
use crossterm::{execute, queue};

use super::ending::is_told_to_end;
use super::layout::{clip, size};
use crate::output::style::{DIM, NAME, printable};

pub const TICK: Duration = Duration::from_millis(80);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Key {
    /// Typed or pasted.
    Text(String),
    Enter,
    Backspace,
    ClearLine,
    /// By this many rows.
    Move(isize),
    /// Esc or Ctrl-C.
    Interrupt,
    Tasks,
    Other,
}

pub struct Screen {
    footer: Vec<String>,
    unprinted: String,
}

impl Screen {
    pub fn enter() -> io::Result<Self> {
        terminal::enable_raw_mode()?;
        let screen = Self { footer: Vec::new(), unprinted: String::new() };
        execute!(io::stdout(), EnableBracketedPaste, Hide)?;
        Ok(screen)
    }

    /// Whole lines, which appear at the next [`Self::draw`].
    pub fn print(&mut self, lines: &str) {
        self.unprinted += lines;
    }

    /// Prints what is waiting and replaces the footer, in one write.
    pub fn draw(&mut self, footer: &[String]) -> io::Result<()> {
        let (columns, rows) = size();
        let fitting = footer.iter().skip(footer.len().saturating_sub(rows));
        let footer: Vec<String> = fitting.map(|line| clip(line, columns - 1)).collect();
        if footer == self.footer && self.unprinted.is_empty() {
            return Ok(());
        }
        let mut frame = b"\r".to_vec();
        if self.footer.len() > 1 {
            queue!(frame, MoveUp(self.footer.len() as u16 - 1))?;
        }
        queue!(frame, Clear(ClearType::FromCursorDown))?;
        let text = std::mem::take(&mut self.unprinted) + &footer.join("\n");
        let text = if has_colour() { text } else { anstream::adapter::strip_str(&text).to_string() };
        frame.extend(text.replace('\n', "\r\n").bytes());
        self.footer = footer;
        let mut stdout = io::stdout().lock();
        stdout.write_all(&frame).and_then(|()| stdout.flush())
    }

    /// The next key, if one comes in time.
    pub fn key(&self, wait_limit: Duration) -> io::Result<Option<Key>> {
        if !event::poll(wait_limit)? {
            return Ok(None);
        }
        let key = match event::read()? {
            Event::Paste(text) => {
                return Ok(Some(Key::Text(printable(&text.replace("\r\n", "\n").replace('\r', "\n")).into())));
            }
            Event::Key(key) if key.kind != KeyEventKind::Release => key,
            _ => return Ok(Some(Key::Other)),
        };
        Ok(Some(match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Esc, _) | (KeyCode::Char('c' | 'd'), true) => Key::Interrupt,
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => Key::Enter,
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => Key::Backspace,
            (KeyCode::Char('u'), true) => Key::ClearLine,
            (KeyCode::Char('t'), true) => Key::Tasks,
            (KeyCode::Up | KeyCode::BackTab, _) | (KeyCode::Char('p'), true) => Key::Move(-1),
            (KeyCode::Down | KeyCode::Tab, _) | (KeyCode::Char('n'), true) => Key::Move(1),
            (KeyCode::PageUp, _) => Key::Move(-10),
            (KeyCode::PageDown, _) => Key::Move(10),
            (KeyCode::Char(letter), false) => Key::Text(letter.into()),
            _ => Key::Other,
        }))
    }

    /// Shows a footer until a key comes.
    pub fn wait_for_key(&mut self, footer: &[String]) -> io::Result<Key> {
        self.draw(footer)?;
        while !is_told_to_end() {
            if let Some(key) = self.key(TICK)? {
                return Ok(key);
            }
        }
        Ok(Key::Interrupt)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = self.draw(&[]);
        let _ = execute!(io::stdout(), DisableBracketedPaste, Show);
        let _ = terminal::disable_raw_mode();
    }
}

pub fn has_colour() -> bool {
    static HAS_COLOUR: LazyLock<bool> = LazyLock::new(|| AutoStream::choice(&io::stdout()) != ColorChoice::Never);
    *HAS_COLOUR
}

pub fn spinner(activity: &str, elapsed: Duration) -> String {
    const FRAMES: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
    let frame = FRAMES[(elapsed.as_millis() / TICK.as_millis()) as usize % FRAMES.len()];
    let time = humantime::format_duration(Duration::from_secs(elapsed.as_secs()));
    format!("{NAME}{frame}{NAME:#} {activity} {DIM}{time}{DIM:#}")
}
