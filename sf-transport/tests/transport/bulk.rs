//! The life of a Bulk query job.

use std::collections::BTreeSet;

use bytes::Bytes;
use futures::TryStreamExt;
use sf_emulator::{Emulator, Fault, ResultPages, Route, Rule};
use sf_transport::{Client, Error, JobState, Policy, QueryApi, QueryJob, ResultLink};

use crate::scripted::quick;
use crate::{READING_ROWS, READINGS, connect};

async fn start(client: &Client) -> QueryJob {
    client.create_query_job(READINGS, QueryApi::Query).await.unwrap()
}

/// The page's rows, and the page after it.
async fn read(client: &Client, link: &ResultLink) -> (Vec<String>, Option<ResultLink>) {
    let page = client.open_results(link).await.unwrap();
    let text =
        String::from_utf8(page.body.try_collect::<Vec<Bytes>>().await.unwrap().concat()).unwrap();
    let rows: Vec<String> = text.lines().skip(1).map(Into::into).collect();
    assert_eq!(page.rows, Some(rows.len() as u64));
    (rows, page.next)
}

fn assert_every_row_once(rows: &[String]) {
    assert_eq!(
        (rows.len(), rows.iter().collect::<BTreeSet<_>>().len()),
        (READING_ROWS, READING_ROWS)
    );
}

#[tokio::test]
async fn result_pages_are_listed_in_every_shape() {
    for shape in [ResultPages::Live, ResultPages::Documented, ResultPages::DocumentedSingular] {
        let emulator = Emulator::start().unwrap();
        emulator.configure(|it| (it.result_pages, it.bulk_chunk_rows) = (shape, Some(450)));
        let client = connect(&emulator);
        let mut job = start(&client).await;
        assert_eq!(job.wait().await.unwrap().number_records_processed, Some(READING_ROWS as u64));
        let (links, mut rows) = (job.result_pages().await.unwrap(), Vec::new());
        for link in &links {
            rows.extend(read(&client, link).await.0);
        }
        assert_eq!(links.len(), 12);
        assert_every_row_once(&rows);
    }
}

#[tokio::test]
async fn locators_lead_through_a_result_whatever_breaks_on_the_way() {
    let emulator = Emulator::start().unwrap();
    emulator
        .configure(|it| (it.result_pages, it.bulk_chunk_rows) = (ResultPages::Refused, Some(2000)));
    for fault in [Fault::Cut(0.6), Fault::ExpireSession, Fault::TruncateGzip(0.4), Fault::Html(502)]
    {
        emulator.inject(Rule::new(fault).on(Route::JobResults).skip(1));
    }
    let client = connect(&emulator);
    let mut job = start(&client).await;
    job.wait().await.unwrap();
    assert_eq!(job.result_pages().await.unwrap_err().status(), Some(404));
    let (mut rows, mut link) = (Vec::new(), Some(job.first_page()));
    while let Some(current) = link {
        let (page, next) = read(&client, &current).await;
        rows.extend(page);
        link = next;
    }
    assert_every_row_once(&rows);
    assert_eq!((emulator.jobs().len(), emulator.count(Route::JobResults)), (1, 7));
}

#[tokio::test]
async fn a_job_that_fails_or_is_aborted_ends_the_wait_with_its_id() {
    for (fault, expected) in
        [(Fault::FailJob("no luck".into()), JobState::Failed), (Fault::AbortJob, JobState::Aborted)]
    {
        let emulator = Emulator::start().unwrap();
        emulator.configure(|switches| switches.job_polls = 5);
        emulator.inject(Rule::new(fault).on(Route::JobStatus).skip(1));
        let mut job = start(&connect(&emulator)).await;
        let error = job.wait().await.unwrap_err();
        assert!(
            matches!(&error, Error::JobEnded { id, state, .. }
                if id == job.id() && *state == expected),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_job_that_outlasts_the_poll_budget_is_aborted_when_dropped() {
    let emulator = Emulator::start().unwrap();
    emulator.configure(|switches| switches.job_polls = 100);
    let client = connect(&emulator).for_statement(Policy { poll_budget: 3, ..quick() });
    let mut job = start(&client).await;
    assert!(job.wait().await.unwrap_err().to_string().contains("sf_bulk_poll_budget"));
    assert_eq!((client.polls(), emulator.count(Route::JobStatus)), (3, 3));

    drop(client.query_job(job.id()).await.unwrap());
    client.settle().await;
    assert_eq!(
        emulator.count(Route::JobAbort),
        0,
        "a job that was only looked up is not ours to abort"
    );
    std::thread::spawn(move || drop(job)).join().unwrap();
    client.settle().await;
    assert_eq!(emulator.jobs()[0].state, "Aborted");
}

#[tokio::test]
async fn a_job_whose_caller_leaves_while_it_is_created_is_aborted() {
    let emulator = Emulator::start().unwrap();
    emulator.configure(|switches| switches.job_polls = 100);
    emulator.inject(Rule::new(Fault::Stall(300)).on(Route::JobCreate));
    let client = connect(&emulator);
    let sent = async {
        // The first call is for the limits.
        while client.calls() < 2 {
            tokio::time::sleep(std::time::Duration::from_millis(2)).await;
        }
    };
    tokio::select! {
        _ = start(&client) => {}
        () = sent => {}
    }
    client.settle().await;
    assert_eq!(emulator.jobs().iter().map(|job| job.state).collect::<Vec<_>>(), ["Aborted"]);
}

#[tokio::test]
async fn a_finished_job_is_left_for_resuming() {
    let emulator = Emulator::start().unwrap();
    let client = connect(&emulator);
    let mut job = start(&client).await;
    let id = job.wait().await.unwrap().id.clone();
    drop(job);
    client.settle().await;
    assert_every_row_once(
        &read(&client, &client.query_job(&id).await.unwrap().first_page()).await.0,
    );
    assert_eq!(emulator.count(Route::JobAbort), 0);
}
