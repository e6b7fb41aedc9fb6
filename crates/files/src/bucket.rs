//! An S3-compatible store. A file has the same name in it as in a home.

use std::{path::Path, sync::Arc, time::Duration};

use axum::body::Bytes;
use bulldog_model::home::Home;
use object_store::aws::AmazonS3Builder;
use object_store::{Error, ObjectStore, ObjectStoreExt, Result, RetryConfig, path::Path as Key};

#[derive(Clone)]
pub struct Bucket {
    store: Arc<dyn ObjectStore>,
    prefix: Key,
    home: Home,
}

impl Bucket {
    /// `url` is `s3://bucket` or `s3://bucket/prefix`. The `AWS_*` variables say the rest.
    pub fn open(url: &str, home: Home) -> Result<Self> {
        let prefix = Key::from_url_path(url.splitn(4, '/').nth(3).unwrap_or(""))?;
        // The library would keep a request waiting for three minutes.
        let retry_timeout = Duration::from_secs(15);
        let retry = RetryConfig { max_retries: 3, retry_timeout, ..RetryConfig::default() };
        let builder = AmazonS3Builder::from_env().with_url(url).with_retry(retry);
        // Not every compatible store deletes in bulk.
        Ok(Self { store: Arc::new(builder.with_disable_bulk_delete(true).build()?), prefix, home })
    }

    fn key(&self, file: &Path) -> Key {
        let inside = file.strip_prefix(self.home.root()).unwrap_or(file);
        Key::from(format!("{}/{}", self.prefix, inside.display()))
    }

    pub(crate) async fn put(&self, file: &Path, bytes: Bytes) -> Result<()> {
        self.store.put(&self.key(file), bytes.into()).await.map(drop)
    }

    pub(crate) async fn get(&self, file: &Path) -> Result<Option<Bytes>> {
        match self.store.get(&self.key(file)).await {
            Err(Error::NotFound { .. }) => Ok(None),
            found => found?.bytes().await.map(Some),
        }
    }

    pub(crate) async fn delete(&self, file: &Path) -> Result<()> {
        match self.store.delete(&self.key(file)).await {
            Err(Error::NotFound { .. }) => Ok(()),
            other => other,
        }
    }
}
