-- One text for both databases. Times are Unix milliseconds, money is micro-dollars, booleans are
-- 0 and 1, and structured values are JSON in TEXT. Long text comes last in a row, because SQLite
-- reads a row from its start. A table that refers to itself does so deferrably, so that it can be
-- copied in any order.

CREATE TABLE companies (
    id UUID NOT NULL PRIMARY KEY,
    name TEXT NOT NULL,
    status TEXT NOT NULL,
    issue_prefix TEXT NOT NULL UNIQUE,
    last_issue_number BIGINT NOT NULL,
    working_hours TEXT,
    hires_need_approval BIGINT NOT NULL,
    max_concurrent_runs BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    description TEXT
);

CREATE TABLE events (
    company_id UUID NOT NULL REFERENCES companies,
    seq BIGINT NOT NULL,
    actor TEXT NOT NULL,
    agent_id UUID,
    action TEXT NOT NULL,
    entity_kind TEXT NOT NULL,
    entity_id UUID NOT NULL,
    topic TEXT,
    created_at BIGINT NOT NULL,
    details TEXT NOT NULL,
    PRIMARY KEY (company_id, seq)
);
CREATE INDEX events_by_entity ON events (entity_id, seq);
CREATE INDEX events_by_topic ON events (company_id, topic, seq) WHERE topic IS NOT NULL;

-- How far retention has gone through a company's events, and how many of them it has removed.
CREATE TABLE event_horizons (
    company_id UUID NOT NULL PRIMARY KEY REFERENCES companies ON DELETE CASCADE,
    through BIGINT NOT NULL,
    removed BIGINT NOT NULL
);

CREATE TABLE nodes (
    name TEXT NOT NULL PRIMARY KEY,
    role TEXT NOT NULL,
    labels TEXT NOT NULL,
    capacity BIGINT NOT NULL,
    url TEXT NOT NULL,
    version TEXT NOT NULL,
    key_hash TEXT NOT NULL,
    draining BIGINT NOT NULL,
    term BIGINT NOT NULL,
    bound BIGINT NOT NULL,
    gone BIGINT NOT NULL,
    renewed_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- No foreign key, which would make a deletion wait for a node's row, or its renewal for a deletion.
CREATE TABLE discards (
    node TEXT NOT NULL,
    id UUID NOT NULL,
    kind TEXT NOT NULL,
    PRIMARY KEY (node, id)
);

CREATE TABLE channels (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    topics TEXT NOT NULL,
    sent_through BIGINT NOT NULL,
    test_seq BIGINT,
    attempts BIGINT NOT NULL,
    claim TEXT,
    failures BIGINT NOT NULL,
    retry_at BIGINT,
    delivered_at BIGINT,
    failed_at BIGINT,
    created_at BIGINT NOT NULL,
    last_error TEXT,
    envelope TEXT,
    key_id TEXT NOT NULL,
    sealed TEXT NOT NULL
);
CREATE INDEX channels_by_company ON channels (company_id, id);

CREATE TABLE announced (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    cause TEXT NOT NULL,
    UNIQUE (company_id, cause)
);

CREATE TABLE board_tokens (
    node TEXT NOT NULL PRIMARY KEY,
    token_hash TEXT NOT NULL
);

CREATE TABLE users (
    id TEXT NOT NULL PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT UNIQUE,
    password_hash TEXT
);
INSERT INTO users (id, name) VALUES ('local-board', 'the board');

CREATE TABLE user_tokens (
    id UUID NOT NULL PRIMARY KEY,
    user_id TEXT NOT NULL REFERENCES users,
    purpose TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    name TEXT
);
CREATE INDEX user_tokens_by_user ON user_tokens (user_id, purpose, id);

CREATE TABLE guesses (
    address_hash TEXT NOT NULL PRIMARY KEY,
    tries BIGINT NOT NULL,
    until BIGINT NOT NULL
);
CREATE INDEX guesses_by_age ON guesses (until);

CREATE TABLE memberships (
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    user_id TEXT NOT NULL REFERENCES users,
    role TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (company_id, user_id)
);
CREATE INDEX memberships_by_user ON memberships (user_id);

CREATE TABLE invitations (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    email TEXT NOT NULL,
    role TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    invited_by TEXT NOT NULL REFERENCES users,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    UNIQUE (company_id, email)
);

CREATE TABLE last_looks (
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    user_id TEXT NOT NULL REFERENCES users,
    seq BIGINT NOT NULL,
    PRIMARY KEY (company_id, user_id)
);

CREATE TABLE idempotency_keys (
    scope TEXT NOT NULL,
    key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    reply TEXT NOT NULL,
    PRIMARY KEY (scope, key)
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);

CREATE TABLE agents (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies,
    url_key TEXT NOT NULL,
    reports_to UUID REFERENCES agents DEFERRABLE,
    adapter_revision BIGINT NOT NULL,
    permissions TEXT NOT NULL,
    standing TEXT NOT NULL,
    paused_at BIGINT,
    next_timer_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    config TEXT NOT NULL
);
CREATE INDEX agents_by_company ON agents (company_id, created_at, id);
CREATE UNIQUE INDEX agents_by_name ON agents (company_id, url_key) WHERE standing <> 'terminated';
CREATE INDEX agents_by_manager ON agents (reports_to) WHERE reports_to IS NOT NULL;
CREATE INDEX agents_by_timer ON agents (next_timer_at) WHERE next_timer_at IS NOT NULL;

CREATE TABLE agent_keys (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    agent_id UUID NOT NULL REFERENCES agents ON DELETE CASCADE,
    name TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
);
CREATE INDEX agent_keys_by_agent ON agent_keys (agent_id);

CREATE TABLE config_revisions (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    agent_id UUID NOT NULL REFERENCES agents ON DELETE CASCADE,
    seq BIGINT NOT NULL,
    restored_from UUID,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    config_before TEXT NOT NULL,
    config_after TEXT NOT NULL
);
CREATE INDEX config_revisions_by_agent ON config_revisions (agent_id, seq);

CREATE TABLE goals (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies,
    title TEXT NOT NULL,
    level TEXT NOT NULL,
    status TEXT NOT NULL,
    parent_id UUID REFERENCES goals DEFERRABLE,
    owner_agent_id UUID REFERENCES agents ON DELETE SET NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    description TEXT
);
CREATE INDEX goals_by_company ON goals (company_id, created_at, id);
CREATE INDEX goals_by_parent ON goals (parent_id) WHERE parent_id IS NOT NULL;

CREATE TABLE projects (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies,
    name TEXT NOT NULL,
    url_key TEXT NOT NULL,
    status TEXT NOT NULL,
    goal_ids TEXT NOT NULL,
    lead_agent_id UUID REFERENCES agents ON DELETE SET NULL,
    target_date TEXT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    policy TEXT NOT NULL,
    env TEXT NOT NULL,
    description TEXT,
    UNIQUE (company_id, url_key)
);

CREATE TABLE workspaces (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    project_id UUID NOT NULL REFERENCES projects ON DELETE CASCADE,
    name TEXT NOT NULL,
    cwd TEXT,
    repo_url TEXT,
    repo_ref TEXT,
    is_primary BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX workspaces_by_project ON workspaces (project_id);
CREATE UNIQUE INDEX one_primary_workspace ON workspaces (project_id) WHERE is_primary = 1;

CREATE TABLE issues (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies,
    key TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    priority BIGINT NOT NULL,
    assignee_agent_id UUID REFERENCES agents,
    assignee_user_id TEXT,
    project_id UUID REFERENCES projects,
    goal_id UUID REFERENCES goals ON DELETE SET NULL,
    parent_id UUID REFERENCES issues DEFERRABLE,
    routine_id UUID,
    monitor_at BIGINT,
    monitor_attempts BIGINT NOT NULL,
    conversation BIGINT NOT NULL,
    workspace_mode TEXT,
    delivery_at BIGINT,
    started_at BIGINT,
    closed_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    requester TEXT NOT NULL,
    title TEXT NOT NULL,
    billing_code TEXT,
    tally TEXT NOT NULL,
    halt TEXT,
    review TEXT,
    delivery TEXT,
    unblock TEXT,
    monitor TEXT,
    description TEXT,
    CHECK (assignee_agent_id IS NULL OR assignee_user_id IS NULL)
);
CREATE INDEX issues_in_list_order ON issues (company_id, priority, updated_at DESC, id DESC);
-- These two hold what a list filters and sorts by, so that only the rows of its page are read.
CREATE INDEX issues_by_status ON issues (
    company_id, status, priority, updated_at DESC, id DESC,
    project_id, parent_id, assignee_agent_id, assignee_user_id
);
CREATE INDEX issues_by_project ON issues (
    project_id, status, priority, updated_at DESC, id DESC, company_id, parent_id
) WHERE project_id IS NOT NULL;
CREATE INDEX issues_by_closing ON issues (company_id, closed_at) WHERE closed_at IS NOT NULL;
CREATE INDEX issues_by_agent ON issues (assignee_agent_id, status) WHERE assignee_agent_id IS NOT NULL;
CREATE INDEX conversations ON issues (assignee_agent_id, id) WHERE conversation = 1;
CREATE INDEX issues_by_goal ON issues (goal_id) WHERE goal_id IS NOT NULL;
CREATE INDEX issues_by_parent ON issues (parent_id, closed_at, id) WHERE parent_id IS NOT NULL;
CREATE INDEX issues_by_routine ON issues (routine_id, closed_at) WHERE routine_id IS NOT NULL;
CREATE INDEX issues_by_monitor ON issues (monitor_at) WHERE monitor_at IS NOT NULL;
CREATE INDEX issues_by_delivery ON issues (delivery_at) WHERE delivery_at IS NOT NULL;

CREATE TABLE issue_paths (
    issue_id UUID NOT NULL PRIMARY KEY REFERENCES issues ON DELETE CASCADE,
    company_id UUID NOT NULL,
    kind TEXT NOT NULL,
    waits_on UUID,
    since BIGINT NOT NULL,
    path TEXT NOT NULL
);
CREATE INDEX issue_paths_by_kind ON issue_paths (company_id, kind);
CREATE INDEX issue_paths_by_wait ON issue_paths (waits_on) WHERE waits_on IS NOT NULL;

CREATE TABLE past_waits (
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    company_id UUID NOT NULL,
    agent_id UUID NOT NULL,
    since BIGINT NOT NULL,
    until BIGINT NOT NULL,
    path TEXT NOT NULL
);
CREATE INDEX past_waits_by_issue ON past_waits (issue_id);
CREATE INDEX past_waits_by_end ON past_waits (company_id, until);

CREATE TABLE blockers (
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    blocker_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    PRIMARY KEY (issue_id, blocker_id)
);
CREATE INDEX blockers_by_blocker ON blockers (blocker_id);

CREATE TABLE labels (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies,
    name TEXT NOT NULL,
    color TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX labels_by_company ON labels (company_id);

CREATE TABLE issue_labels (
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    label_id UUID NOT NULL REFERENCES labels ON DELETE CASCADE,
    PRIMARY KEY (issue_id, label_id)
);
CREATE INDEX issue_labels_by_label ON issue_labels (label_id);

CREATE TABLE comments (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    seq BIGINT NOT NULL,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX comments_by_issue ON comments (issue_id, seq);

CREATE TABLE documents (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    key TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (issue_id, key)
);

CREATE TABLE document_revisions (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    document_id UUID NOT NULL REFERENCES documents ON DELETE CASCADE,
    number BIGINT NOT NULL,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    title TEXT,
    change_summary TEXT,
    body TEXT NOT NULL,
    UNIQUE (document_id, number)
);

CREATE TABLE attachments (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    filename TEXT NOT NULL,
    content_type TEXT NOT NULL,
    byte_size BIGINT NOT NULL,
    sha256 TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX attachments_by_issue ON attachments (issue_id);

CREATE TABLE work_products (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    kind TEXT NOT NULL,
    provider TEXT NOT NULL,
    title TEXT NOT NULL,
    url TEXT,
    status TEXT NOT NULL,
    review_state TEXT NOT NULL,
    is_primary BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    summary TEXT,
    metadata TEXT
);
CREATE INDEX work_products_by_issue ON work_products (issue_id);

CREATE TABLE tree_holds (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    root_issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    mode TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    released_at BIGINT,
    reason TEXT,
    cancelled TEXT NOT NULL
);
CREATE INDEX tree_holds_by_root ON tree_holds (root_issue_id);
CREATE INDEX pause_holds ON tree_holds (company_id) WHERE mode = 'pause' AND released_at IS NULL;

CREATE TABLE runs (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies,
    agent_id UUID NOT NULL REFERENCES agents,
    issue_id UUID REFERENCES issues,
    seq BIGINT NOT NULL,
    status TEXT NOT NULL,
    job TEXT NOT NULL,
    reason TEXT NOT NULL,
    source TEXT NOT NULL,
    trigger_detail TEXT NOT NULL,
    responsible TEXT NOT NULL,
    retry_of UUID,
    node TEXT,
    locked_folder TEXT,
    token_hash TEXT,
    stop TEXT,
    reports_offset BIGINT NOT NULL,
    log_state TEXT NOT NULL,
    log_kept_since BIGINT,
    waiting_since BIGINT NOT NULL,
    not_before BIGINT,
    fruitless BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    claimed_at BIGINT,
    prepared_at BIGINT,
    invoked_at BIGINT,
    exited_at BIGINT,
    finished_at BIGINT,
    updated_at BIGINT NOT NULL,
    adapter TEXT,
    place TEXT,
    runtime TEXT NOT NULL,
    kit TEXT,
    session_before TEXT,
    session_after TEXT,
    survival TEXT,
    callback TEXT,
    effects TEXT NOT NULL,
    outcome TEXT
);
CREATE INDEX runs_by_company ON runs (company_id, seq);
CREATE INDEX fruitless_runs ON runs (company_id, seq) WHERE fruitless = 1;
CREATE INDEX runs_by_agent ON runs (agent_id, seq);
CREATE INDEX runs_by_issue ON runs (issue_id, seq) WHERE issue_id IS NOT NULL;
CREATE INDEX runs_by_end ON runs (agent_id, finished_at, seq) WHERE outcome IS NOT NULL;
CREATE INDEX running_runs ON runs (company_id, agent_id, job) WHERE status = 'running';
CREATE INDEX running_runs_by_node ON runs (node, stop) WHERE status = 'running';
CREATE INDEX queued_runs ON runs (company_id, agent_id) WHERE status = 'queued';
CREATE INDEX staggered_runs ON runs (not_before) WHERE status = 'queued' AND not_before IS NOT NULL;
CREATE INDEX called_back_runs ON runs (node) WHERE callback IS NOT NULL;
CREATE INDEX due_logs ON runs (node) WHERE log_state = 'due';
CREATE INDEX kept_logs ON runs (company_id, log_kept_since) WHERE log_kept_since IS NOT NULL;
CREATE UNIQUE INDEX runs_by_token ON runs (token_hash) WHERE token_hash IS NOT NULL;
CREATE UNIQUE INDEX one_queued_run ON runs (issue_id, agent_id, job) WHERE status = 'queued';
CREATE UNIQUE INDEX one_queued_run_without_issue ON runs (agent_id)
    WHERE status = 'queued' AND issue_id IS NULL;
CREATE UNIQUE INDEX one_running_run_per_issue ON runs (issue_id) WHERE status = 'running';
CREATE UNIQUE INDEX one_running_run_per_folder ON runs (locked_folder)
    WHERE status = 'running' AND locked_folder IS NOT NULL;

CREATE TABLE run_briefs (
    run_id UUID NOT NULL PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    brief TEXT NOT NULL
);

-- The issues that a run checked out besides the one that it was started for.
CREATE TABLE run_checkouts (
    run_id UUID NOT NULL REFERENCES runs ON DELETE CASCADE,
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    PRIMARY KEY (run_id, issue_id)
);
CREATE INDEX run_checkouts_by_issue ON run_checkouts (issue_id);

CREATE TABLE issue_locks (
    issue_id UUID NOT NULL PRIMARY KEY REFERENCES issues ON DELETE CASCADE,
    company_id UUID NOT NULL,
    run_id UUID NOT NULL,
    grip TEXT NOT NULL,
    taken_at BIGINT NOT NULL
);
CREATE INDEX issue_locks_by_run ON issue_locks (run_id);

CREATE TABLE stays (
    issue_id UUID NOT NULL PRIMARY KEY REFERENCES issues ON DELETE CASCADE,
    company_id UUID NOT NULL,
    node TEXT NOT NULL,
    unsaved BIGINT NOT NULL,
    away BIGINT NOT NULL,
    folder TEXT
);
CREATE INDEX stays_by_node ON stays (node, away, company_id);
CREATE INDEX stays_by_folder ON stays (company_id, folder, away, issue_id) WHERE folder IS NOT NULL;

CREATE TABLE wakeups (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    agent_id UUID NOT NULL REFERENCES agents ON DELETE CASCADE,
    issue_id UUID REFERENCES issues ON DELETE CASCADE,
    seq BIGINT NOT NULL,
    reason TEXT NOT NULL,
    for_owner BIGINT NOT NULL,
    due_at BIGINT,
    hops BIGINT NOT NULL,
    run_id UUID,
    outcome TEXT,
    created_at BIGINT NOT NULL,
    cause TEXT NOT NULL
);
CREATE INDEX wakeups_by_issue ON wakeups (issue_id, outcome);
CREATE INDEX wakeups_by_agent ON wakeups (agent_id, outcome);
CREATE INDEX open_wakeups_by_run ON wakeups (run_id) WHERE outcome IS NULL;
CREATE INDEX future_wakeups ON wakeups (due_at) WHERE due_at IS NOT NULL AND outcome IS NULL;

CREATE TABLE outages (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies,
    scope TEXT NOT NULL,
    cause TEXT NOT NULL,
    run_id UUID NOT NULL,
    agent_id UUID NOT NULL,
    since BIGINT NOT NULL,
    until BIGINT,
    message TEXT NOT NULL,
    UNIQUE (company_id, scope)
);

CREATE TABLE sessions (
    agent_id UUID NOT NULL REFERENCES agents ON DELETE CASCADE,
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    company_id UUID NOT NULL,
    adapter TEXT NOT NULL,
    home TEXT NOT NULL,
    cwd TEXT NOT NULL,
    meter TEXT NOT NULL,
    provider_id TEXT NOT NULL,
    task_digest TEXT NOT NULL,
    last_run_id UUID NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (agent_id, issue_id)
);
CREATE INDEX sessions_by_issue ON sessions (issue_id);

CREATE TABLE spend (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies,
    agent_id UUID NOT NULL,
    issue_id UUID,
    project_id UUID,
    goal_id UUID,
    run_id UUID,
    metered BIGINT NOT NULL,
    billing_code TEXT,
    provider TEXT,
    model TEXT,
    input_tokens BIGINT NOT NULL,
    cached_input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost BIGINT,
    estimated BIGINT NOT NULL,
    occurred_at BIGINT NOT NULL
);
CREATE INDEX spend_by_company ON spend (company_id, occurred_at);
CREATE INDEX spend_by_agent ON spend (agent_id, occurred_at);
CREATE INDEX spend_by_project ON spend (project_id, occurred_at) WHERE project_id IS NOT NULL;
CREATE INDEX spend_by_issue ON spend (issue_id) WHERE issue_id IS NOT NULL;
CREATE INDEX spend_by_run ON spend (run_id) WHERE run_id IS NOT NULL;
CREATE UNIQUE INDEX one_metered_booking ON spend (run_id) WHERE metered = 1;

CREATE TABLE budgets (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    scope TEXT NOT NULL,
    scope_id UUID NOT NULL,
    unit TEXT NOT NULL,
    period TEXT NOT NULL,
    amount BIGINT NOT NULL,
    warn_percent BIGINT NOT NULL,
    hard_stop BIGINT NOT NULL,
    allowance BIGINT,
    used BIGINT NOT NULL,
    period_start BIGINT NOT NULL,
    frees_at BIGINT,
    since BIGINT NOT NULL,
    warned BIGINT NOT NULL,
    accepted BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    UNIQUE (scope_id, unit, period)
);
CREATE INDEX budgets_by_company ON budgets (company_id, scope);
CREATE INDEX spent_budgets ON budgets (frees_at) WHERE frees_at IS NOT NULL;

CREATE TABLE reservations (
    run_id UUID NOT NULL REFERENCES runs ON DELETE CASCADE,
    budget_id UUID NOT NULL REFERENCES budgets ON DELETE CASCADE,
    remaining BIGINT NOT NULL,
    PRIMARY KEY (run_id, budget_id)
);
CREATE INDEX reservations_by_budget ON reservations (budget_id);

CREATE TABLE approvals (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    requested_by TEXT NOT NULL,
    asked TEXT NOT NULL,
    hire UUID UNIQUE REFERENCES agents ON DELETE SET NULL,
    decided_by TEXT,
    decided_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    decision_note TEXT,
    payload TEXT NOT NULL
);
CREATE INDEX approvals_by_status ON approvals (company_id, status, id);

CREATE TABLE approval_issues (
    approval_id UUID NOT NULL REFERENCES approvals ON DELETE CASCADE,
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    seq BIGINT NOT NULL,
    PRIMARY KEY (approval_id, issue_id)
);
CREATE INDEX approval_issues_by_issue ON approval_issues (issue_id);

CREATE TABLE approval_comments (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    approval_id UUID NOT NULL REFERENCES approvals ON DELETE CASCADE,
    seq BIGINT NOT NULL,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX approval_comments_by_approval ON approval_comments (approval_id, seq);

CREATE TABLE interactions (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    status TEXT NOT NULL,
    continuation TEXT NOT NULL,
    resolvers TEXT NOT NULL,
    created_by TEXT NOT NULL,
    resolved_by TEXT,
    created_at BIGINT NOT NULL,
    resolved_at BIGINT,
    title TEXT,
    answer TEXT,
    inquiry TEXT NOT NULL
);
CREATE INDEX interactions_by_issue ON interactions (issue_id, id);
CREATE INDEX interactions_by_company ON interactions (company_id, id);
CREATE INDEX pending_interactions ON interactions (company_id) WHERE status = 'pending';

CREATE TABLE prices (
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    model TEXT NOT NULL,
    price TEXT NOT NULL,
    PRIMARY KEY (company_id, model)
);

CREATE TABLE plugins (
    name TEXT NOT NULL PRIMARY KEY,
    plugin TEXT NOT NULL
);

CREATE TABLE worktrees (
    issue_id UUID NOT NULL PRIMARY KEY REFERENCES issues ON DELETE CASCADE,
    company_id UUID NOT NULL,
    project_id UUID NOT NULL,
    repository TEXT NOT NULL,
    path TEXT NOT NULL,
    branch TEXT NOT NULL,
    base TEXT,
    state TEXT NOT NULL,
    fork_commit TEXT,
    head_commit TEXT,
    pushed_commit TEXT,
    verified_commit TEXT,
    merged_commit TEXT,
    pull_request_url TEXT,
    moved BIGINT NOT NULL,
    clean_up_due BIGINT NOT NULL,
    kept_because TEXT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX worktrees_by_company ON worktrees (company_id, issue_id);

CREATE TABLE secrets (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    latest_version BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    description TEXT
);
CREATE INDEX secrets_by_company ON secrets (company_id);

CREATE TABLE secret_values (
    secret_id UUID NOT NULL REFERENCES secrets ON DELETE CASCADE,
    company_id UUID NOT NULL,
    version BIGINT NOT NULL,
    key_id TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    sealed TEXT NOT NULL,
    PRIMARY KEY (secret_id, version)
);

CREATE TABLE skills (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    slug TEXT NOT NULL,
    name TEXT NOT NULL,
    source TEXT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    description TEXT NOT NULL,
    UNIQUE (company_id, slug)
);

CREATE TABLE bundles (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    owner_id UUID NOT NULL,
    version BIGINT NOT NULL,
    entry_file TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    files TEXT NOT NULL,
    UNIQUE (owner_id, version)
);

CREATE TABLE routines (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL REFERENCES companies,
    assignee_agent_id UUID REFERENCES agents,
    project_id UUID REFERENCES projects,
    goal_id UUID REFERENCES goals ON DELETE SET NULL,
    parent_issue_id UUID REFERENCES issues,
    priority BIGINT NOT NULL,
    status TEXT NOT NULL,
    status_by TEXT NOT NULL,
    overlap TEXT NOT NULL,
    catch_up TEXT NOT NULL,
    delegation_depth BIGINT NOT NULL,
    requester TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    title TEXT NOT NULL,
    variables TEXT NOT NULL,
    env TEXT NOT NULL,
    description TEXT
);
CREATE INDEX routines_by_company ON routines (company_id, created_at, id);
CREATE INDEX routines_by_agent ON routines (assignee_agent_id);
CREATE INDEX routines_by_project ON routines (project_id) WHERE project_id IS NOT NULL;
CREATE INDEX routines_by_goal ON routines (goal_id) WHERE goal_id IS NOT NULL;
CREATE INDEX routines_by_parent ON routines (parent_issue_id) WHERE parent_issue_id IS NOT NULL;

CREATE TABLE routine_triggers (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    routine_id UUID NOT NULL REFERENCES routines ON DELETE CASCADE,
    enabled BIGINT NOT NULL,
    public_id TEXT UNIQUE,
    next_at BIGINT,
    last_fired_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    rule TEXT NOT NULL,
    seal TEXT,
    label TEXT
);
CREATE INDEX triggers_by_routine ON routine_triggers (routine_id, id);
CREATE INDEX due_triggers ON routine_triggers (next_at) WHERE next_at IS NOT NULL;
CREATE INDEX sealed_triggers ON routine_triggers (company_id) WHERE seal IS NOT NULL;

CREATE TABLE firings (
    id UUID NOT NULL PRIMARY KEY,
    company_id UUID NOT NULL,
    routine_id UUID NOT NULL REFERENCES routines ON DELETE CASCADE,
    trigger_id UUID,
    source TEXT NOT NULL,
    at BIGINT NOT NULL,
    slots BIGINT NOT NULL,
    outcome TEXT NOT NULL,
    skip_reason TEXT,
    issue_id UUID REFERENCES issues ON DELETE SET NULL,
    escalated BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    input_digest TEXT NOT NULL,
    signature TEXT,
    delivery_id TEXT,
    error TEXT
);
CREATE INDEX firings_by_routine ON firings (routine_id, id);
CREATE INDEX firings_by_issue ON firings (issue_id, outcome, at) WHERE issue_id IS NOT NULL;
CREATE UNIQUE INDEX one_firing_per_slot ON firings (trigger_id, at) WHERE source = 'schedule';
CREATE UNIQUE INDEX one_firing_per_delivery ON firings (trigger_id, delivery_id)
    WHERE delivery_id IS NOT NULL;
CREATE UNIQUE INDEX one_firing_per_signature ON firings (trigger_id, signature)
    WHERE signature IS NOT NULL;
CREATE UNIQUE INDEX one_escalation_per_issue ON firings (issue_id) WHERE escalated = 1;
