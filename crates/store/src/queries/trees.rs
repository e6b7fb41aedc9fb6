//! How many levels lie below a record in its tree, counted no further than `most`.

use bulldog_model::id::{AgentId, GoalId, IssueId};

use crate::{Result, Tx};

impl Tx {
    pub fn levels_below_issue(&self, issue: IssueId, most: u32) -> Result<u32> {
        Ok(self.value(&levels("issues", "parent_id", ""), &[&issue, &most])?.unwrap_or(0))
    }

    pub fn levels_below_goal(&self, goal: GoalId, most: u32) -> Result<u32> {
        Ok(self.value(&levels("goals", "parent_id", ""), &[&goal, &most])?.unwrap_or(0))
    }

    /// Leaves out the terminated.
    pub fn levels_below_agent(&self, agent: AgentId, most: u32) -> Result<u32> {
        let sql = levels("agents", "reports_to", "AND t.standing <> 'terminated'");
        Ok(self.value(&sql, &[&agent, &most])?.unwrap_or(0))
    }
}

fn levels(table: &str, parent: &str, condition: &str) -> String {
    format!(
        "WITH RECURSIVE below (id, depth) AS (
            SELECT t.id, CAST(1 AS BIGINT) FROM {table} t WHERE t.{parent} = ?1 {condition}
            UNION ALL SELECT t.id, below.depth + 1 FROM {table} t JOIN below ON t.{parent} = below.id
            WHERE below.depth < ?2 {condition}
        ) SELECT MAX(depth) FROM below"
    )
}
