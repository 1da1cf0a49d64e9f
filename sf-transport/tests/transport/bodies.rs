//! Bodies that are compressed, cut, stalled, changed or too large.

use std::time::Duration;

use bytes::Bytes;
use futures::TryStreamExt;
use sf_transport::{ByteStream, Call, Client, ClientOptions, Error, Policy, QueryApi};

use crate::scripted::{EMPTY_PAGE, Scripted, answer, gzip, quick};

const FILE: &str = "/services/data/v66.0/sobjects/Attachment/00P000000000001AAA/Body";

async fn collect(stream: ByteStream) -> Result<Vec<u8>, Error> {
    Ok(stream.try_collect::<Vec<Bytes>>().await?.concat())
}

async fn download(client: &Client) -> Result<Vec<u8>, Error> {
    collect(client.download(FILE).await?).await
}

/// Runs of one byte between random ones, so that the compression ratio varies along it.
fn content(seed: u64, length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let runs = std::iter::repeat_with(|| vec![random.u8(..); [1, 1, 3, 900][random.usize(..4)]]);
    runs.flatten().take(length).collect()
}

#[tokio::test]
async fn a_download_that_breaks_anywhere_goes_on_from_the_same_byte() {
    let file = content(1, 700_000);
    let compressed = gzip(&file).len();
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let server = Scripted::start([
            answer(200, &*file).gzipped().broken_after(random.usize(..compressed)),
            answer(503, ""),
            answer(200, &*file).broken_after(random.usize(..file.len())),
            answer(200, &*file).gzipped(),
        ])
        .await;
        assert!(download(&server.client()).await.unwrap() == file, "seed {seed}");
    }
}

#[tokio::test]
async fn gzip_that_ends_early_is_not_taken_for_the_whole() {
    let file = content(2, 100_000);
    let compressed = gzip(&file);
    for kept in [1, compressed.len() / 2, compressed.len() - 1] {
        let cut = answer(200, &compressed[..kept]).header("Content-Encoding", "gzip");
        let server = Scripted::start([cut]).await;
        assert!(download(&server.client()).await.unwrap_err().to_string().contains("cut short"));
    }
}

#[tokio::test]
async fn gzip_in_several_members_is_read_to_the_end() {
    let members =
        answer(200, [gzip(b"one "), gzip(b"two")].concat()).header("Content-Encoding", "gzip");
    assert_eq!(download(&Scripted::start([members]).await.client()).await.unwrap(), b"one two");
}

#[tokio::test]
async fn two_versions_of_a_file_are_never_spliced() {
    let server =
        Scripted::start([answer(200, "old content").broken_after(5), answer(200, "new content")])
            .await;
    assert!(matches!(download(&server.client()).await, Err(Error::Changed { .. })));
}

#[tokio::test]
async fn a_result_page_that_comes_back_with_another_size_is_refused() {
    let page = |rows| answer(200, "Id\n1\n2\n").header("Sforce-NumberOfRecords", rows);
    let server = Scripted::start([page("2").broken_after(4), page("3")]).await;
    assert!(matches!(download(&server.client()).await, Err(Error::Changed { .. })));
}

#[tokio::test]
async fn a_page_that_is_cut_at_any_byte_is_fetched_again() {
    let page = format!(r#"{{"totalSize":1,"done":true,"records":[{{"Contacts":{EMPTY_PAGE}}}]}}"#);
    for kept in 0..page.len() {
        let server = Scripted::start([answer(200, &page[..kept]), answer(200, &*page)]).await;
        assert_eq!(
            server.client().query("q", QueryApi::Query).await.unwrap(),
            page,
            "cut at {kept}"
        );
    }
}

#[tokio::test]
async fn a_stalled_body_times_out_and_names_the_setting() {
    let server = Scripted::start([answer(200, EMPTY_PAGE).stalled_after(9)]).await;
    let policy = Policy { read_timeout: Duration::from_millis(50), max_attempts: 2, ..quick() };
    let error = server.client().with_policy(policy).query("q", QueryApi::Query).await.unwrap_err();
    assert!(matches!(error, Error::GaveUp { attempts: 2, .. }), "{error}");
    assert!(error.to_string().contains("sf_timeout_read_s"), "{error}");
}

#[tokio::test]
async fn a_reply_that_inflates_past_the_limit_is_refused_once() {
    let server = Scripted::start([answer(200, vec![b' '; 8 << 20]).gzipped()]).await;
    let client = server.client().with_policy(Policy { max_reply_bytes: 1 << 20, ..quick() });
    assert!(matches!(client.query("q", QueryApi::Query).await, Err(Error::TooLarge { .. })));
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn a_paused_download_lends_its_slot_and_still_arrives_whole() {
    let file = content(3, 16 << 20);
    let server = Scripted::start([answer(200, &*file), answer(200, EMPTY_PAGE)]).await;
    let client = server.client_with(ClientOptions { max_in_flight: 1, ..ClientOptions::default() });
    let paused = client.download(FILE).await.unwrap();
    assert_eq!(client.count("q", QueryApi::Query).await.unwrap(), 0);
    assert!(collect(paused).await.unwrap() == file);
}

#[tokio::test]
async fn a_request_that_nobody_polls_does_not_keep_its_slot() {
    let server = Scripted::start([answer(200, EMPTY_PAGE)]).await;
    let client = server.client_with(ClientOptions { max_in_flight: 1, ..ClientOptions::default() });
    let mut neglected = Box::pin(client.count("first", QueryApi::Query));
    assert!(futures::poll!(&mut neglected).is_pending());
    assert_eq!(client.count("second", QueryApi::Query).await.unwrap(), 0);
    assert_eq!(neglected.await.unwrap(), 0);
}

#[tokio::test]
async fn a_large_upload_arrives_whole_with_its_length() {
    let server = Scripted::start([answer(201, "")]).await;
    let rows = "Name\n".repeat(200_000);
    let call = Call::new(sf_transport::Method::PUT, FILE, sf_transport::Replay::OnlyIfUnsent);
    server.client().send(call.body("text/csv", rows.clone())).await.unwrap();
    assert!(server.requests()[0].split_once("\r\n\r\n").unwrap().1 == rows);
}
