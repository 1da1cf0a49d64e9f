//! Describes, fetched on first use and shared.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use serde::Deserialize;
use sf_soql::nearest;
use sf_transport::{Client, Described};

use crate::{
    Describe, Error, ObjectSummary, Result, SchemaOptions, SchemaSource, describe::NAME_OBJECT,
};

/// A cache of one org's describes. Clones share it.
#[derive(Debug, Clone)]
pub struct Metadata {
    client: Client,
    max_age: Duration,
    store: Arc<Mutex<Store>>,
}

/// Keyed by lower-case object name. Refreshing drops a slot, so a fetch that is under way at the time
/// cannot put its older answer back.
#[derive(Default)]
pub(crate) struct Store {
    objects: Arc<Slot<Arc<[ObjectSummary]>>>,
    /// An error is Salesforce's word that there is no such object.
    describes: HashMap<String, Arc<Slot<Lookup>>>,
    /// `None` for an object that the Tooling API cannot type.
    pub(crate) tooling: HashMap<String, Entry<Option<Arc<Describe>>>>,
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} describes", self.describes.len())
    }
}

type Lookup = Result<Arc<Describe>, sf_transport::Error>;

#[derive(Clone)]
pub(crate) struct Entry<T> {
    pub(crate) value: T,
    as_of: Option<String>,
    checked: Instant,
}

impl<T> Entry<T> {
    pub(crate) fn new(value: T, as_of: Option<String>) -> Self {
        Self { value, as_of, checked: Instant::now() }
    }
}

struct Slot<T> {
    entry: Mutex<Option<Entry<T>>>,
    /// Held while fetching, so that concurrent callers cause one call.
    fetching: tokio::sync::Mutex<()>,
}

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self { entry: Mutex::default(), fetching: tokio::sync::Mutex::default() }
    }
}

impl<T: Clone> Slot<T> {
    fn get(&self) -> Option<Entry<T>> {
        lock(&self.entry).clone()
    }

    /// The entry if it is `usable`, or else what `fetch` gives when asked for changes since its date.
    async fn load<Fetch: Future<Output = Result<Described<T>>>>(
        &self,
        usable: impl Fn(&Entry<T>) -> bool,
        fetch: impl FnOnce(Option<String>) -> Fetch,
    ) -> Result<T> {
        let asked = Instant::now();
        let _turn = self.fetching.lock().await;
        let known = self.get();
        if let Some(known) = known.as_ref().filter(|known| known.checked > asked || usable(known)) {
            return Ok(known.value.clone());
        }
        let since = known.as_ref().and_then(|known| known.as_of.clone());
        let entry = match (fetch(since).await?, known) {
            (Described::Fresh { value, as_of }, _) => Entry::new(value, as_of),
            (Described::Unchanged, Some(known)) => Entry::new(known.value, known.as_of),
            (Described::Unchanged, None) => {
                return Err(sf_transport::Error::malformed("describe", "is empty").into());
            }
        };
        Ok(lock(&self.entry).insert(entry).value.clone())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Metadata {
    /// How long a describe is used before Salesforce is asked whether it has changed.
    pub const DEFAULT_MAX_AGE: Duration = Duration::from_secs(3600);

    /// An empty cache. Nothing is fetched yet.
    pub fn new(client: Client) -> Self {
        Self { client, max_age: Self::DEFAULT_MAX_AGE, store: Arc::default() }
    }

    /// The same cache, revalidating what is older than `max_age`.
    pub fn with_max_age(&self, max_age: Duration) -> Self {
        Self { max_age, ..self.clone() }
    }

    /// The same cache, with its calls made through `client`, a view of the same org.
    pub fn using(&self, client: Client) -> Self {
        Self { client, ..self.clone() }
    }

    /// The client that makes this handle's calls.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Every object that this user can see, queryable or not.
    pub async fn objects(&self) -> Result<Arc<[ObjectSummary]>> {
        #[derive(Deserialize)]
        struct List {
            sobjects: Arc<[ObjectSummary]>,
        }
        let slot = self.store().objects.clone();
        let fetch = |since: Option<String>| async move {
            Ok(self.client.describe_global(since.as_deref()).await?.map(|list: List| list.sobjects))
        };
        slot.load(|entry| self.is_fresh(entry), fetch).await
    }

    /// The describe of `object`, in any letter case. A wrong name suggests the nearest.
    pub async fn describe(&self, object: &str) -> Result<Arc<Describe>> {
        let cause = match self.look_up(object, false).await? {
            Ok(describe) => return Ok(describe),
            Err(cause) => Box::new(cause),
        };
        let objects = self.objects().await.unwrap_or_default();
        let others = objects
            .iter()
            .map(|known| known.name.as_str())
            .filter(|name| !name.eq_ignore_ascii_case(object));
        Err(Error::UnknownObject {
            name: object.to_owned(),
            nearest: nearest(object, others).map(Into::into),
            cause,
        })
    }

    /// Like [`describe`](Self::describe), but a missing object is `None`, which is remembered and costs
    /// no search for a similar name.
    pub async fn try_describe(&self, object: &str) -> Result<Option<Arc<Describe>>> {
        Ok(self.look_up(object, true).await?.ok())
    }

    /// The fields of `object` for reading, from the source that `options` names.
    pub async fn describe_with(
        &self,
        object: &str,
        options: &SchemaOptions,
    ) -> Result<Arc<Describe>> {
        if options.source == SchemaSource::Tooling {
            self.load_definitions(&[object]).await?;
            if let Some(describe) = self.definition(object).flatten() {
                return Ok(describe);
            }
        }
        self.describe(object).await
    }

    /// Loads several objects in few calls: 25 describes to a call, or 100 from the Tooling API.
    /// Names that lead nowhere are passed over.
    pub async fn prefetch(&self, objects: &[&str], source: SchemaSource) -> Result<()> {
        let mut missing: Vec<&str> = objects.to_vec();
        missing.retain(|name| sf_transport::checked_name("object name", name).is_ok());
        missing.sort_unstable();
        missing.dedup();
        if source == SchemaSource::Tooling {
            self.load_definitions(&missing).await?;
            missing.retain(|name| self.definition(name).flatten().is_none());
        }
        missing.retain(|name| !self.slot(name).get().is_some_and(|entry| self.is_fresh(&entry)));
        // One describe is left to its first use, which can merge with others and revalidate.
        if missing.len() < 2 {
            return Ok(());
        }
        let slots: Vec<_> = missing.iter().map(|name| self.slot(name)).collect();
        let answers = match self.client.describe_many(&missing).await {
            // Each object is then described at its first use.
            Err(error) if is_refusal(&error) => return Ok(()),
            outcome => outcome?,
        };
        for (slot, answer) in slots.iter().zip(answers) {
            if answer.as_ref().map_or_else(is_missing_object, |describe: &Arc<Describe>| {
                !describe.name.is_empty()
            }) {
                *lock(&slot.entry) = Some(Entry::new(answer, None));
            }
        }
        Ok(())
    }

    /// The describe of `object` if it has been fetched, however old. It makes no call.
    pub fn cached(&self, object: &str) -> Option<Arc<Describe>> {
        self.store().describes.get(&key(object))?.get()?.value.ok()
    }

    /// Forgets `object`, so that its next use describes it anew. It makes no call.
    pub fn refresh(&self, object: &str) {
        let mut store = self.store();
        store.describes.remove(&key(object));
        store.tooling.remove(&key(object));
    }

    /// Forgets everything. It makes no call.
    pub fn refresh_all(&self) {
        *self.store() = Store::default();
    }

    /// The object that a path through a reference leads to, if this user may describe it.
    pub(crate) async fn describe_parent(&self, object: &str) -> Result<Option<Arc<Describe>>> {
        let described = self.try_describe(object).await?;
        Ok(described.or_else(|| (object == NAME_OBJECT).then(crate::resolve::least_name_object)))
    }

    pub(crate) fn store(&self) -> MutexGuard<'_, Store> {
        lock(&self.store)
    }

    pub(crate) fn is_fresh<T>(&self, entry: &Entry<T>) -> bool {
        entry.checked.elapsed() < self.max_age
    }

    fn slot(&self, object: &str) -> Arc<Slot<Lookup>> {
        self.store().describes.entry(key(object)).or_default().clone()
    }

    async fn look_up(&self, object: &str, trust_miss: bool) -> Result<Lookup> {
        sf_transport::checked_name("object name", object)?;
        let usable =
            |entry: &Entry<Lookup>| self.is_fresh(entry) && (trust_miss || entry.value.is_ok());
        let fetch = |since: Option<String>| async move {
            match self.client.describe::<Arc<Describe>>(object, since.as_deref()).await {
                Ok(Described::Fresh { value, .. }) if value.name.is_empty() => {
                    Err(sf_transport::Error::malformed(
                        format!("describing {object}"),
                        "is not a describe",
                    )
                    .into())
                }
                Ok(described) => Ok(described.map(Ok)),
                Err(error) if is_missing_object(&error) => {
                    Ok(Described::Fresh { value: Err(error), as_of: None })
                }
                Err(error) => Err(error.into()),
            }
        };
        self.slot(object).load(usable, fetch).await
    }
}

pub(crate) fn key(object: &str) -> String {
    object.to_ascii_lowercase()
}

fn is_missing_object(error: &sf_transport::Error) -> bool {
    matches!(error.code(), Some("NOT_FOUND" | "INVALID_TYPE" | "INSUFFICIENT_ACCESS"))
}

/// Whether this one way of asking has failed, so that a plain describe may still work.
pub(crate) fn is_refusal(error: &sf_transport::Error) -> bool {
    use sf_transport::Error::{Api, GaveUp, Malformed, TooLarge};
    match error {
        GaveUp { last, .. } => is_refusal(last),
        _ => {
            matches!(error, Api(_) | Malformed { .. } | TooLarge { .. }) && !error.is_daily_limit()
        }
    }
}
