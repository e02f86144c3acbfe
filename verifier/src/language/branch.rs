//! One shape for every `if`, conditional expression and case of a switch.

use super::Node;

pub(crate) struct Branch<'a> {
    pub guard: Guard<'a>,
    /// The statements, or the value, if the guard holds.
    pub outcome: Vec<Node<'a>>,
    pub otherwise: Option<Node<'a>>,
}

pub(crate) enum Guard<'a> {
    Condition(Node<'a>),
    /// The `subject` of a switch is one of the `labels`. Without a subject, they are conditions.
    Case {
        subject: Option<Node<'a>>,
        labels: Vec<Node<'a>>,
    },
}

impl<'a> Branch<'a> {
    pub(super) fn conditional(condition: Node<'a>, outcome: Node<'a>, otherwise: Option<Node<'a>>) -> Self {
        Self { guard: Guard::Condition(condition), outcome: vec![outcome], otherwise }
    }

    /// For the conditionals and the cases that a language's vocabulary names.
    pub(super) fn usual(node: Node<'a>) -> Option<Self> {
        let vocabulary = node.vocabulary();
        if node.is_any(vocabulary.conditionals) {
            let outcome = node.field("consequence").or_else(|| node.field("body"))?;
            return Some(Self::conditional(node.field("condition")?, outcome, node.field("alternative")));
        }
        if !node.is_any(vocabulary.cases) {
            return None;
        }
        let divider =
            node.children().into_iter().rfind(|child| [":", "=>", "->", ")", "then"].contains(&child.kind()))?;
        let (labels, outcome): (Vec<_>, _) = node.parts().into_iter().partition(|part| part.start() < divider.start());
        let subject_of =
            |switch: Node<'a>| ["value", "subject", "condition"].iter().find_map(|field| switch.field(field));
        let subject = node.ancestors().take(2).find_map(subject_of);
        let labels = labels.into_iter().flat_map(alternatives).collect();
        Some(Self { guard: Guard::Case { subject, labels }, outcome, otherwise: None })
    }
}

fn alternatives(label: Node<'_>) -> Vec<Node<'_>> {
    match label.is_any(label.vocabulary().label_lists) {
        true => label.parts().into_iter().flat_map(alternatives).collect(),
        false => vec![label],
    }
}

impl<'a> Node<'a> {
    pub fn as_branch(self) -> Option<Branch<'a>> {
        self.source.language.branch(self)
    }

    /// The two operands of an operation, and its operator between them.
    pub fn as_operation(self) -> Option<(Self, &'a str, Self)> {
        let mut children = self.is_any(self.vocabulary().operations).then(|| self.children())?;
        children.retain(|child| !child.is_comment());
        let [left, operator, right] = children[..] else { return None };
        Some((left, operator.text(), right))
    }

    /// What a declaration or an assignment sets, and to what.
    pub fn as_assignment(self) -> Option<(Self, Self)> {
        let target = ["left", "pattern", "declarator", "name"].iter().find_map(|field| self.field(field))?;
        let value = self.field("right").or_else(|| self.field("value"))?;
        let has_sign = self.children().iter().any(|child| ["=", ":=", "#define"].contains(&child.kind()));
        let is_default = ["parameter", "argument", "pattern"].iter().any(|word| self.kind().contains(word));
        (has_sign && !is_default).then_some((target, value))
    }

    /// The variables, fields and functions that it names.
    pub fn names(self) -> impl Iterator<Item = &'a str> {
        let nodes = self.descendants_outside(|node| node.is_literal() || node.is_comment());
        nodes
            .filter(|node| node.is_leaf() && node.is_named() && !node.is_literal() && !node.is_comment())
            .map(Self::text)
    }

    pub fn function_name(self) -> Option<&'a str> {
        self.source.language.function_name(self)
    }
}
