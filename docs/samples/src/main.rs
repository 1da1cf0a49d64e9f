//! Runs the sample that the first argument names, such as `reading_2`.

macro_rules! samples {
    ($($name:ident { $($code:tt)* })*) => {
        #[tokio::main]
        async fn main() -> Result<(), Box<dyn std::error::Error>> {
            match std::env::args().nth(1).as_deref() {
                $(Some(stringify!($name)) => { $($code)* })*
                _ => return Err("no such sample".into()),
            }
            Ok(())
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/samples.rs"));
