//! Replays the fuzzers' seeds and findings, whole and cut at every byte.

#[path = "../../fuzz/src/lib.rs"]
mod checks;

use std::fs;

fn replay(target: &str, check: fn(&[u8]) -> bool) {
    let mut accepted = 0;
    for file in fs::read_dir(format!("{}/fuzz/seeds/{target}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    {
        let path = file.unwrap().path();
        println!("{}", path.display());
        let input = fs::read(path).unwrap();
        accepted += (0..=input.len()).filter(|kept| check(&input[..*kept])).count();
    }
    assert!(accepted > 0, "no seed of {target} is valid");
}

#[test]
fn soql_that_parses_renders_as_the_same_tree() {
    replay("soql", checks::soql);
}

#[test]
fn an_auth_url_never_shows_its_token() {
    replay("auth_url", checks::auth_url);
}

#[test]
fn csv_gives_the_same_rows_in_any_pieces() {
    replay("csv", checks::csv);
}

#[test]
fn the_start_of_a_json_page_is_never_taken_for_the_whole() {
    replay("json", checks::json);
}
