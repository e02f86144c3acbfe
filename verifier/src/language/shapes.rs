//! Reads a node as one of the constructs that all languages have.

use super::Node;
use super::syntax::Branch;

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
