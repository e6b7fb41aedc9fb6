-- Running totals, so that a dashboard need not read a company's history. Only triggers write them,
-- and the audit compares them with the rows that they count.
CREATE TABLE sum_statuses (
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    status TEXT NOT NULL,
    total BIGINT NOT NULL,
    PRIMARY KEY (company_id, status)
);
INSERT INTO sum_statuses SELECT company_id, status, COUNT(*) FROM issues GROUP BY 1, 2;

CREATE TABLE sum_paths (
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    kind TEXT NOT NULL,
    total BIGINT NOT NULL,
    PRIMARY KEY (company_id, kind)
);
INSERT INTO sum_paths SELECT company_id, kind, COUNT(*) FROM issue_paths GROUP BY 1, 2;

-- Days are UTC's, counted from 1970.
CREATE TABLE sum_spend (
    company_id UUID NOT NULL REFERENCES companies ON DELETE CASCADE,
    day BIGINT NOT NULL,
    agent_id UUID NOT NULL,
    input_tokens BIGINT NOT NULL,
    cached_input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    estimated BIGINT NOT NULL,
    unpriced BIGINT NOT NULL,
    PRIMARY KEY (company_id, day, agent_id)
);
CREATE INDEX sum_spend_by_agent ON sum_spend (agent_id, day);
INSERT INTO sum_spend
SELECT company_id, occurred_at / 86400000, agent_id, SUM(input_tokens), SUM(cached_input_tokens), SUM(output_tokens),
    COALESCE(SUM(cost), 0), COALESCE(SUM(cost * estimated), 0), COUNT(*) - COUNT(cost)
FROM spend GROUP BY 1, 2, 3;
