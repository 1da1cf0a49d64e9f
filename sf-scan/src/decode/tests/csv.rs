use super::*;
use crate::decode::{DecodeErrorKind, MAX_CELL_BYTES, MAX_RECORD_BYTES, csv_header};

const AWKWARD: &str =
    "\"Name\",\"N\"\n\"a \"\"b\"\",\nc\",\"1\"\r\nbare,\r\n\"\"\"\",3\n\"é\0\",\"\"\n";

fn name_and_number() -> SchemaRef {
    schema([text("Name"), field("N", DataType::Int64)])
}

fn numbered(count: usize) -> String {
    let records = (0..count).map(|n| format!("\"row {n:03}\",\"{n:03}\"\n"));
    format!("\"Name\",\"N\"\n{}", records.collect::<String>())
}

fn sizes(options: CsvOptions, body: &str) -> Vec<usize> {
    let batches = csv_in_pieces(&name_and_number(), options, [body.as_bytes()]).unwrap();
    batches.iter().map(RecordBatch::num_rows).collect()
}

#[test]
fn a_cut_at_any_offset_changes_nothing() {
    let (schema, body) = (name_and_number(), AWKWARD.as_bytes());
    let whole = [csv(&schema, body).unwrap()];
    assert_eq!(rows(&whole[0]), ["a \"b\",\nc|1", "bare|NULL", "\"|3", "é\0|NULL"]);
    for cut in 0..=body.len() {
        let pieces = [&body[..cut], &body[cut..]];
        assert_eq!(csv_in_pieces(&schema, CsvOptions::default(), pieces).unwrap(), whole);
    }
    assert_eq!(csv_in_pieces(&schema, CsvOptions::default(), body.chunks(1)).unwrap(), whole);
}

#[test]
fn a_body_that_ends_inside_a_record_is_truncated() {
    let mut whole_rows = Vec::new();
    for end in 0..=AWKWARD.len() {
        match csv(&name_and_number(), &AWKWARD.as_bytes()[..end]) {
            Ok(batch) => whole_rows.push(batch.num_rows()),
            Err(error) => assert_eq!(error.kind(), DecodeErrorKind::Truncated, "{end}"),
        }
    }
    assert_eq!(whole_rows, [0, 0, 1, 2, 3, 4]);
}

#[test]
fn columns_match_in_any_order_and_case() {
    let batch = csv(&name_and_number(), "Id,n,NAME\nx,1,a\n").unwrap();
    assert_eq!(rows(&batch), ["a|1"]);
}

#[test]
fn a_header_that_does_not_fit_names_the_column() {
    for body in ["Name\na\n", "Name,n,N\na,1,2\n"] {
        let error = csv(&name_and_number(), body).unwrap_err();
        assert_eq!((error.kind(), error.field()), (DecodeErrorKind::Header, Some("N")));
    }
}

#[test]
fn the_header_can_be_read_without_a_schema() {
    assert_eq!(csv_header(b"\"Id\",\"Account.Na").unwrap(), None);
    let names = csv_header(b"\"Id\",\"Account.Name\"\n\"0").unwrap().unwrap();
    assert_eq!(names, ["Id", "Account.Name"]);
}

#[test]
fn other_bodies_are_malformed() {
    for body in [
        "<html>\n",
        "Name,N\na\n",
        "Name,N\na,1,2\n",
        "Name,N\n\"a\"b,1\n",
        "Name,N\n\"a\"\n,\n",
        "Name,N\n,,\n",
    ] {
        let error = csv(&name_and_number(), body).unwrap_err();
        assert_eq!(error.kind(), DecodeErrorKind::Malformed, "{body}");
    }
}

#[test]
fn an_empty_line_is_a_null_in_a_single_column() {
    assert_eq!(rows(&csv(&schema([text("A")]), "A\nx\n\n\"\"\n").unwrap()), ["x", "NULL", "NULL"]);
}

#[test]
fn a_schema_without_fields_counts_rows() {
    assert_eq!(csv(&schema([]), numbered(7)).unwrap().num_rows(), 7);
}

#[test]
fn batches_are_bounded_by_rows_and_bytes() {
    let body = numbered(10);
    assert_eq!(sizes(CsvOptions { batch_rows: 4, ..CsvOptions::default() }, &body), [4, 4, 2]);
    assert_eq!(sizes(CsvOptions { batch_bytes: 48, ..CsvOptions::default() }, &body), [3, 3, 3, 1]);
    let zero = CsvOptions { batch_rows: 0, batch_bytes: 0, skip_rows: 0 };
    assert_eq!(sizes(zero, &body), [1; 10]);
}

#[test]
fn a_cut_download_resumes_with_every_row_once() {
    let (schema, body) = (name_and_number(), numbered(10).into_bytes());
    let options = CsvOptions { batch_rows: 3, ..CsvOptions::default() };
    for cut in 0..body.len() {
        let mut first = CsvDecoder::new("Thing", schema.clone(), options).unwrap();
        let mut batches = first.push(&body[..cut]).unwrap();
        batches.extend(first.finish().unwrap_or_default());
        let options = CsvOptions { skip_rows: first.delivered_rows(), ..options };
        let mut second = CsvDecoder::new("Thing", schema.clone(), options).unwrap();
        batches.extend(second.push(&body).unwrap());
        batches.extend(second.finish().unwrap());
        assert_eq!((second.rows(), second.delivered_rows()), (10, 10));
        assert_eq!(concat_batches(&schema, &batches).unwrap(), csv(&schema, &body).unwrap());
    }
}

#[test]
fn a_bad_cell_is_named_without_its_value() {
    let options = CsvOptions { batch_rows: 70, skip_rows: 5, ..CsvOptions::default() };
    let error = |record: &[u8]| {
        let body = [numbered(150).as_bytes(), record, b"a,1\n"].concat();
        csv_in_pieces(&name_and_number(), options, [&body[..]]).unwrap_err().to_string()
    };
    assert_eq!(
        error(b"a,secret\n"),
        "decoding Thing, row 151, field N: expected a whole number within 64 bits"
    );
    let not_text = "decoding Thing, row 151, field Name: expected text in UTF-8";
    assert_eq!(error(b"caf\xe9,1\n"), not_text);
    assert_eq!(error(b"\xc3,1\n\xa9,2\n"), not_text, "halves of a character in two cells");
}

#[test]
fn bad_bytes_are_found_in_text_that_is_far_from_ascii() {
    let good = format!("A\n{}", "\"契約\"\n".repeat(5000));
    for bad in [&b"\xe9\n"[..], b"\xc3\n\xa9\n"] {
        let error = csv(&schema([text("A")]), [good.as_bytes(), bad].concat()).unwrap_err();
        assert_eq!((error.kind(), error.row()), (DecodeErrorKind::Cell, Some(5001)));
    }
    assert_eq!(rows(&csv(&schema([text("A")]), good).unwrap()), ["契約"; 5000]);
}

#[test]
fn a_failed_decoder_stays_failed() {
    let mut decoder = CsvDecoder::new("Thing", name_and_number(), CsvOptions::default()).unwrap();
    let error = decoder.push(b"Name,N\na,x\n").unwrap_err();
    assert_eq!(decoder.push(b"a,1\n").unwrap_err(), error);
    assert_eq!(decoder.finish().unwrap_err(), error);
}

#[test]
fn oversized_cells_and_endless_records_are_refused() {
    let body = format!("Name,N\n{},1\n", "x".repeat(MAX_CELL_BYTES + 1));
    let error = csv(&name_and_number(), body).unwrap_err();
    assert_eq!((error.kind(), error.field()), (DecodeErrorKind::Limit, Some("Name")));

    let piece = vec![b'x'; 1 << 16];
    let endless = std::iter::repeat_n(&piece[..], MAX_RECORD_BYTES / piece.len() + 1);
    let pieces = [&b"Name,N\n"[..]].into_iter().chain(endless);
    let error = csv_in_pieces(&name_and_number(), CsvOptions::default(), pieces).unwrap_err();
    assert_eq!(error.kind(), DecodeErrorKind::Limit);
}

#[test]
fn nested_columns_are_refused() {
    let error = csv(&schema([parent("Account", [text("Name")])]), "").unwrap_err();
    assert_eq!((error.kind(), error.field()), (DecodeErrorKind::Schema, Some("Account")));
}
