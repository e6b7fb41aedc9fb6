//! Replies that show a secret once. What a command returns may be stored for a replay, so the
//! secret leaves by a side door.

use tokio::sync::oneshot;

use crate::reply::{Answer, Reply, Shape};

pub struct SideDoor<W>(oneshot::Sender<W>);

impl<W: Clone> SideDoor<W> {
    /// Gives what the command is to return: the reply after `conceal`.
    pub fn pass(self, mut reply: W, conceal: impl FnOnce(&mut W)) -> W {
        drop(self.0.send(reply.clone()));
        conceal(&mut reply);
        reply
    }
}

/// Answers with what passed the door or, if the command was only replayed, with its stored reply.
pub async fn once<S: Shape<W>, W, F: Future<Output = Answer<S>>>(
    command: impl FnOnce(SideDoor<W>) -> F,
) -> Answer<S> {
    let (door, revealed) = oneshot::channel();
    let concealed = command(SideDoor(door)).await?;
    Ok(revealed.await.map_or(concealed, Reply::of))
}
