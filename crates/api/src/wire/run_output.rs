//! What a run was told, and what it printed.

use bulldog_model::{id::RunId, spool::TranscriptLine};

objects! {
    pub struct Log {
        pub run_id: RunId,
        /// A range of a file of JSON lines `{ts, stream, chunk}`. It may end inside a line.
        pub content: String,
        /// Absent at the end of what has been written so far.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub next_offset: Option<u64>,
    }

    pub struct Transcript {
        pub run_id: RunId,
        pub entries: Vec<TranscriptLine>,
        pub next_offset: u64,
        /// The run has ended, and nothing is left to read.
        pub finished: bool,
    }

    pub struct Briefing {
        pub text: String,
    }
}
