//! Published names, each on one line beside its title.

/// Declares an enum whose variants have titles for people.
macro_rules! titled {
    ($(#[$attribute:meta])* pub enum $name:ident { $($variant:ident = $title:literal,)* }) => {
        $(#[$attribute])*
        pub enum $name { $($variant,)* }

        impl $name {
            /// Its name for people.
            pub fn title(self) -> &'static str {
                match self { $(Self::$variant => $title,)* }
            }
        }
    };
}
pub(crate) use titled;
