//! Where rotated refresh tokens are kept between runs.

use std::{
    collections::{BTreeMap, HashMap},
    fmt::Debug,
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use futures::future::BoxFuture;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::{Error, Result};

const FORMAT_VERSION: u32 = 1;
/// Long enough for several other logins to time out ahead of ours.
const LOCK_TIMEOUT: Duration = Duration::from_secs(300);
const LOCK_POLL: Duration = Duration::from_millis(20);

/// Keeps the latest successor of each refresh token. Implement it to use a vault or a database.
pub trait TokenStore: Debug + Send + Sync + 'static {
    /// Waits for sole use of the credential `key`, a hash of its original token.
    ///
    /// Using a rotated token twice revokes the app's access, so no two leases on one key may exist
    /// at once, in any process that shares the store.
    fn lease<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Box<dyn TokenLease>>>;
}

/// Sole use of one credential, until it is dropped.
pub trait TokenLease: Send {
    /// The stored successor, if the token has been rotated before.
    fn current(&self) -> Option<SecretString>;

    /// Stores a new successor durably.
    fn replace<'a>(&'a mut self, token: &'a SecretString) -> BoxFuture<'a, Result<()>>;
}

/// Keeps tokens for the life of the process only. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct MemoryStore(Arc<Mutex<HashMap<String, SecretString>>>);

struct MemoryLease(OwnedMutexGuard<HashMap<String, SecretString>>, String);

impl TokenStore for MemoryStore {
    fn lease<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Box<dyn TokenLease>>> {
        Box::pin(async move {
            Ok(Box::new(MemoryLease(self.0.clone().lock_owned().await, key.to_owned())) as _)
        })
    }
}

impl TokenLease for MemoryLease {
    fn current(&self) -> Option<SecretString> {
        self.0.get(&self.1).cloned()
    }

    fn replace<'a>(&'a mut self, token: &'a SecretString) -> BoxFuture<'a, Result<()>> {
        self.0.insert(self.1.clone(), token.clone());
        Box::pin(async { Ok(()) })
    }
}

/// Keeps tokens in a JSON file that only its owner can read, replaced atomically under a lock that
/// holds across processes.
///
/// The default file is the one that `SF_TOKEN_FILE` names, or else `salesforce-arrow/tokens.json`
/// in the user's local data folder. It is written only when a token is rotated.
#[derive(Debug, Clone)]
pub struct FileStore {
    path: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    version: u32,
    #[serde(default)]
    tokens: BTreeMap<String, String>,
}

struct FileLease {
    key: String,
    contents: Contents,
    /// The file and its held lock, or why there is nowhere to write.
    target: Result<(PathBuf, File)>,
}

impl FileStore {
    /// Uses the file at `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()) }
    }
}

impl Default for FileStore {
    fn default() -> Self {
        let named =
            std::env::var_os("SF_TOKEN_FILE").filter(|path| !path.is_empty()).map(PathBuf::from);
        Self {
            path: named.or_else(|| {
                Some(dirs::data_local_dir()?.join("salesforce-arrow").join("tokens.json"))
            }),
        }
    }
}

impl TokenStore for FileStore {
    fn lease<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Box<dyn TokenLease>>> {
        Box::pin(async move {
            let mut contents = Contents { version: FORMAT_VERSION, tokens: BTreeMap::new() };
            // Most apps never rotate, and must still log in where nothing can be written.
            let mut target = Err(Error::Store(
                "this user has no data folder; set token_file or SF_TOKEN_FILE".into(),
            ));
            if let Some(path) = &self.path {
                target = open_lock(path)
                    .map(|lock| (path.clone(), lock))
                    .map_err(|error| failure(path, error));
                if let Ok((_, lock)) = &target {
                    acquire(lock).await.map_err(|error| failure(path, error))?;
                }
                match read(path) {
                    Ok(stored) => contents = stored.unwrap_or(contents),
                    Err(error) if error.kind() == ErrorKind::PermissionDenied && !path.exists() => {
                    }
                    Err(error) => return Err(failure(path, error)),
                }
            }
            Ok(Box::new(FileLease { key: key.to_owned(), contents, target }) as _)
        })
    }
}

impl TokenLease for FileLease {
    fn current(&self) -> Option<SecretString> {
        self.contents.tokens.get(&self.key).map(|token| token.as_str().into())
    }

    fn replace<'a>(&'a mut self, token: &'a SecretString) -> BoxFuture<'a, Result<()>> {
        self.contents.tokens.insert(self.key.clone(), token.expose_secret().to_owned());
        let outcome = (self.target.as_ref().map_err(Clone::clone)).and_then(|(path, _)| {
            write(path, &self.contents).map_err(|error| failure(path, error))
        });
        Box::pin(std::future::ready(outcome))
    }
}

fn failure(path: &Path, error: io::Error) -> Error {
    Error::Store(format!(
        "token file {}: {error}; token_file or SF_TOKEN_FILE names another",
        path.display()
    ))
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The lock is a file of its own, because the token file is replaced rather than rewritten.
fn open_lock(path: &Path) -> io::Result<File> {
    let mut folders = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    folders.recursive(true).create(folder(path))?;
    File::options().create(true).append(true).read(true).open(path.with_added_extension("lock"))
}

async fn acquire(lock: &File) -> io::Result<()> {
    let started = Instant::now();
    loop {
        match lock.try_lock() {
            Err(fs::TryLockError::WouldBlock) if started.elapsed() < LOCK_TIMEOUT => {
                tokio::time::sleep(LOCK_POLL).await
            }
            outcome => return Ok(outcome?),
        }
    }
}

/// A file that cannot be understood is an error: going on would replay a rotated token.
fn read(path: &Path) -> io::Result<Option<Contents>> {
    let bytes = match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        outcome => outcome?,
    };
    match serde_json::from_slice::<Contents>(&bytes) {
        _ if bytes.is_empty() => Ok(None),
        Ok(contents) if contents.version == FORMAT_VERSION => Ok(Some(contents)),
        Ok(Contents { version, .. }) => Err(io::Error::other(format!(
            "it has format {version}, and this release reads {FORMAT_VERSION}"
        ))),
        Err(_) => Err(io::Error::other("it is damaged, or not a token file")),
    }
}

fn write(path: &Path, contents: &Contents) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(folder(path))?;
    draft.write_all(&serde_json::to_vec_pretty(contents)?)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    #[cfg(unix)]
    File::open(folder(path))?.sync_all()?;
    Ok(())
}
