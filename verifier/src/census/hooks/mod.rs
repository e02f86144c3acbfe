//! Small files that an interpreter loads before a check's programs, for runners that no variable makes name their tests.
//!
//! A hook changes no result. Where a check replaces the variable that loads it, the tests are counted instead.

#[derive(PartialEq, Eq)]
pub struct Hook {
    pub file: &'static str,
    pub source: &'static str,
    /// Shell that makes the interpreter load it from the folder `$JEDEN_HOOKS`.
    pub loading: &'static str,
}

pub const PYTHON: Hook = Hook {
    file: "sitecustomize.py",
    source: include_str!("sitecustomize.py"),
    loading: r#"export PYTHONPATH="$JEDEN_HOOKS${PYTHONPATH:+:$PYTHONPATH}""#,
};

pub const NODE: Hook = Hook {
    file: "names.cjs",
    source: include_str!("names.cjs"),
    loading: r#"export NODE_OPTIONS="--require \"$JEDEN_HOOKS/names.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}""#,
};

/// `RUBYOPT` knows no quoting.
pub const RUBY: Hook = Hook {
    file: "names.rb",
    source: include_str!("names.rb"),
    loading: r#"case $JEDEN_HOOKS in *\ *) ;; *) export RUBYOPT="-r$JEDEN_HOOKS/names.rb${RUBYOPT:+ $RUBYOPT}" ;; esac"#,
};
