//! Attachments and content versions.

use arrow_array::{ArrayRef, BinaryArray, RecordBatch};
use futures::TryStreamExt;
use sf_emulator::Route;
use sf_sink::Report;

use crate::support::*;

fn binary(files: &[Vec<u8>]) -> ArrayRef {
    array(BinaryArray::from_iter_values(files))
}

fn attachments(org: &Org, body: ArrayRef) -> RecordBatch {
    let parent = org.values("Id", "Account")[0].as_str().unwrap().to_owned();
    let repeated = |cell: &str| text(vec![cell; body.len()]);
    batch([
        ("Name", repeated("#../a \"b\".bin")),
        ("ParentId", repeated(&parent)),
        ("Body", body.clone()),
    ])
}

async fn assert_stored(org: &Org, report: &Report, field: &str, files: &[Vec<u8>]) {
    for (outcome, file) in outcomes(report).await.iter().zip(files) {
        let stored = sf_scan::open_file(
            &org.metadata,
            &report.object,
            outcome.id().unwrap().as_str(),
            field,
        );
        let pieces: Vec<_> = stored.await.unwrap().try_collect().await.unwrap();
        assert!(pieces.concat() == *file);
    }
}

#[tokio::test]
async fn files_arrive_whole_from_binary_and_from_base64() {
    let files = [(0..=255).collect(), b"#N/A".to_vec()];
    for api in ["rest", "bulk1"] {
        let org = Org::start();
        let options = format!("operation=insert on_error=skip api={api}");
        let report =
            org.write("Attachment", &options, attachments(&org, binary(&files))).await.unwrap();
        assert_stored(&org, &report, "Body", &files).await;

        let rows = batch([
            ("PathOnClient", text(["a.txt", "b.txt"])),
            ("VersionData", text(["aGVs\r\nbG8", "not base64!"])),
        ]);
        let report = org.write("ContentVersion", &options, rows).await.unwrap();
        assert_eq!(summary(&report), ["written", "INVALID_VALUE"]);
        assert_stored(&org, &report, "VersionData", &[b"hello".to_vec()]).await;
    }
}

#[tokio::test]
async fn many_files_go_in_zips_of_a_thousand_entries() {
    let org = Org::start();
    let files: Vec<_> = (0..2100_u32).map(|number| number.to_le_bytes().to_vec()).collect();
    let report = org
        .write("Attachment", "operation=insert", attachments(&org, binary(&files)))
        .await
        .unwrap();
    let mut uploads = org.write_jobs().remove(0).uploads;
    uploads.sort();
    assert_eq!((report.written, uploads), (2100, vec![102, 999, 999]));
    assert_stored(&org, &report, "Body", &files[..3]).await;
}

#[tokio::test]
async fn zips_keep_to_ten_megabytes_and_a_larger_file_goes_by_multipart() {
    let org = Org::start();
    org.configure(|switches| switches.gzip = false);
    let files = [vec![1; 4_999_990], vec![2; 10_000_001], vec![3; 4_999_990]];
    let rows = attachments(&org, binary(&files));
    let report = org.write("Attachment", "operation=insert api=bulk1", rows).await.unwrap();
    assert_eq!((org.count(Route::BatchAdd), org.count(Route::SaveRecord)), (2, 1));
    assert_stored(&org, &report, "Body", &files).await;

    let id = *outcomes(&report).await[0].id().unwrap();
    let rows = batch([("Id", text([id.as_str()])), ("Body", binary(&files[1..2]))]);
    let report = org.write("Attachment", "operation=update", rows).await.unwrap();
    assert_stored(&org, &report, "Body", &files[1..2]).await;
}

#[tokio::test]
async fn bulk2_is_refused_for_files() {
    let org = Org::start();
    let rows = attachments(&org, binary(&[vec![1]]));
    let error = org.write("Attachment", "operation=insert api=bulk", rows).await.unwrap_err();
    assert!(error.to_string().contains("Bulk 2.0 takes no files"), "{error}");
}
