//! Attachments' bytes.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};

use axum::body::Bytes;
use bulldog_control::{Credential::System, attachment::Staged, node};
use bulldog_model::id::AttachmentId;

use crate::{Error, Files, Result, blocking};

impl Files {
    /// Returns once the bytes are durable.
    pub async fn stage(&self, bytes: Bytes) -> Result<Staged> {
        let id = self.control().new_id().into();
        let (folder, path) = (self.home().attachments(), self.home().attachment(id));
        let (files, runtime, own) = (self.clone(), tokio::runtime::Handle::current(), path.clone());
        let remove = move || drop(runtime.spawn(async move { files.remove(&own).await }));
        let hashed = bytes.clone();
        let staged = blocking(move || Ok(Staged::new(id, &hashed, remove))).await?;
        if let Some(bucket) = &self.0.bucket {
            bucket.put(&path, bytes).await?;
            return Ok(staged);
        }
        let write = move || {
            fs::create_dir_all(&folder)?;
            let mut file = File::create_new(&path)?;
            file.write_all(&bytes)?;
            file.sync_all()?;
            File::open(folder)?.sync_all()
        };
        Ok(blocking(write).await.map(|()| staged)?)
    }

    pub async fn attachment(&self, id: AttachmentId) -> Result<Bytes> {
        let path = self.home().attachment(id);
        match tokio::fs::read(&path).await {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            read => return Ok(read?.into()),
        }
        if let Some(bucket) = &self.0.bucket
            && let Some(bytes) = bucket.get(&path).await?
        {
            return Ok(bytes);
        }
        for peer in self.control().instance_query(System, node::peers).await? {
            if let Ok(Some(bytes)) = self.0.peers.get(&peer, &format!("attachments/{id}")).await {
                return Ok(bytes);
            }
        }
        Err(Error::Missing)
    }
}
