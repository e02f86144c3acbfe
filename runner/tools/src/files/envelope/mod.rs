//! The `*** Begin Patch` envelope, in which OpenAI's models write their edits. It may add, change, move and delete files.

mod edits;
mod parse;
mod typed;

use std::collections::HashMap;

use jeden_contracts::Digest;
use jeden_contracts::comparison::ChangeTag;
use jeden_workspace::jail::{JailError, Place};

pub(crate) use self::parse::BEGIN;
use self::parse::{Edit, Section, parse};
pub(crate) use self::typed::TypedPatch;
use super::change::edited;
use super::plan::Change;
use super::write::content_for;
use super::{FILE_LIMIT, Intent};
use crate::context::Context;
use crate::error::{Result, refused};

const FORM: &str = "*** Begin Patch\n*** Update File: a.py\n@@ def f():\n a line that stays\n-an old line\n+a new line\n\
    *** Add File: b.py\n+its line\n*** Delete File: c.py\n*** End Patch";

pub(super) fn plan(patch: &str, cx: &Context<'_>) -> Result<Vec<Change>> {
    let sections = parse(patch).map_err(|fault| refused(format!("{fault}. A patch looks like:\n{FORM}")))?;
    let mut draft = Draft { cx, changes: Vec::new(), contents: HashMap::new() };
    for section in sections {
        match section {
            Section::Add { path, content } => draft.add(path, content)?,
            Section::Delete { path } => draft.delete(path)?,
            Section::Update { path, move_to, edits } => draft.update(path, move_to, &edits)?,
        }
    }
    Ok(draft.changes)
}

/// What a patch says that it will do to each file. One that cannot be read will do nothing.
pub(crate) fn intents(patch: &str) -> Vec<(&str, Intent)> {
    let mut intents = Vec::new();
    for section in parse(patch).unwrap_or_default() {
        match section {
            Section::Add { path, content } => intents.push((path, Intent::Write { content })),
            Section::Delete { path } => intents.push((path, Intent::Delete)),
            Section::Update { path, move_to, edits } => {
                let lines = |tag| edits.iter().flat_map(|edit| edit.hunk.only(tag)).collect::<Vec<_>>().join("\n");
                intents.extend(move_to.map(|_| (path, Intent::MoveAway)));
                let edit = Intent::Edit { old: lines(ChangeTag::Delete), new: lines(ChangeTag::Insert) };
                intents.push((move_to.unwrap_or(path), edit));
            }
        }
    }
    intents
}

/// The changes of the sections so far. A later section sees the files as they leave them.
struct Draft<'a> {
    cx: &'a Context<'a>,
    changes: Vec<Change>,
    /// `None` for a file that is gone.
    contents: HashMap<Place, Option<Vec<u8>>>,
}

impl Draft<'_> {
    fn add(&mut self, path: &str, content: String) -> Result<()> {
        let place = self.cx.jail().resolve_writable(path)?;
        let mut old = self.content(&place)?;
        if let Some(unseen) = old.as_ref().filter(|_| !self.contents.contains_key(&place)) {
            self.cx.knowledge.ensure_current(&place, Digest::of(unseen), None)?;
        }
        // To delete a file and add it again is to rewrite it, which keeps its mode and its form.
        let is_deleted = |change: &mut Change| matches!(change, Change::Delete { place: gone, .. } if *gone == place);
        if let Some(Change::Delete { old: deleted, .. }) = self.changes.pop_if(is_deleted) {
            old = Some(deleted);
        }
        let (new, remark) = content_for(&place, old.as_deref(), content, self.cx)?;
        self.write(place, old, new, remark);
        Ok(())
    }

    fn delete(&mut self, path: &str) -> Result<()> {
        let (place, old) = self.existing(path)?;
        self.contents.insert(place.clone(), None);
        self.changes.push(Change::Delete { place, old });
        Ok(())
    }

    fn update(&mut self, path: &str, move_to: Option<&str>, edits: &[Edit<'_>]) -> Result<()> {
        if edits.is_empty() && move_to.is_none() {
            return Err(refused(format!("the patch has no hunk for {path}. A patch looks like:\n{FORM}")));
        }
        let (source, old) = self.existing(path)?;
        let place = match move_to {
            Some(target) => self.relocate(&source, target, &old)?,
            None => source.clone(),
        };
        if !edits.is_empty() {
            let unfit = |fault| refused(format!("no file is changed. In {source}, {fault}"));
            let new = edited(&source, &old, self.cx, |body| edits::apply(edits, body).map_err(unfit))?;
            self.write(place, Some(old), new, "");
        }
        Ok(())
    }

    fn relocate(&mut self, from: &Place, target: &str, content: &[u8]) -> Result<Place> {
        let to = self.cx.jail().resolve_writable(target)?;
        if to == *from {
            return Ok(to);
        }
        if self.content(&to)?.is_some() {
            return Err(JailError::Exists(to).into());
        }
        self.contents.extend([(from.clone(), None), (to.clone(), Some(content.to_vec()))]);
        self.changes.push(Change::Move { from: from.clone(), to: to.clone() });
        Ok(to)
    }

    fn write(&mut self, place: Place, old: Option<Vec<u8>>, new: Vec<u8>, remark: &'static str) {
        self.contents.insert(place.clone(), Some(new.clone()));
        self.changes.push(Change::Write { place, old, new, remark });
    }

    /// These models read through the shell, so the file need not have been read. If it was, it must not have changed.
    fn existing(&self, path: &str) -> Result<(Place, Vec<u8>)> {
        let place = self.cx.jail().resolve_writable(path)?;
        let content = self.content(&place)?.ok_or_else(|| JailError::Missing(place.clone()))?;
        if !self.contents.contains_key(&place) && self.cx.knowledge.digest(&place).is_some() {
            self.cx.knowledge.ensure_current(&place, Digest::of(&content), None)?;
        }
        Ok((place, content))
    }

    fn content(&self, place: &Place) -> Result<Option<Vec<u8>>> {
        if let Some(planned) = self.contents.get(place) {
            return Ok(planned.clone());
        }
        let jail = self.cx.jail();
        Ok(jail.kind(place)?.map(|_| jail.read(place, FILE_LIMIT)).transpose()?)
    }
}
