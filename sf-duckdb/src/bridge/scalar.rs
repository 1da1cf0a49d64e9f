use super::ffi::{Kind, Named, Scalar};

impl Scalar {
    pub fn is_null(&self) -> bool {
        self.kind == Kind::Null
    }
}

impl Named {
    pub fn text(name: &str, text: impl Into<String>) -> Self {
        let value = Scalar { kind: Kind::Text, text: text.into(), ticks: 0, items: Vec::new() };
        Self { name: name.to_owned(), value }
    }
}
