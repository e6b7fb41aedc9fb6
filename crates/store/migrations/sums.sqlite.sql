CREATE TRIGGER issues_insert AFTER INSERT ON issues BEGIN
    INSERT INTO sum_statuses VALUES (new.company_id, new.status, 1) ON CONFLICT DO UPDATE SET total = total + 1;
END;
CREATE TRIGGER issues_delete AFTER DELETE ON issues BEGIN
    UPDATE sum_statuses SET total = total - 1 WHERE company_id = old.company_id AND status = old.status;
END;
CREATE TRIGGER issues_update AFTER UPDATE OF status ON issues WHEN old.status <> new.status BEGIN
    UPDATE sum_statuses SET total = total - 1 WHERE company_id = old.company_id AND status = old.status;
    INSERT INTO sum_statuses VALUES (new.company_id, new.status, 1) ON CONFLICT DO UPDATE SET total = total + 1;
END;

CREATE TRIGGER issue_paths_insert AFTER INSERT ON issue_paths BEGIN
    INSERT INTO sum_paths VALUES (new.company_id, new.kind, 1) ON CONFLICT DO UPDATE SET total = total + 1;
END;
CREATE TRIGGER issue_paths_delete AFTER DELETE ON issue_paths BEGIN
    UPDATE sum_paths SET total = total - 1 WHERE company_id = old.company_id AND kind = old.kind;
END;
CREATE TRIGGER issue_paths_update AFTER UPDATE OF kind ON issue_paths WHEN old.kind <> new.kind BEGIN
    UPDATE sum_paths SET total = total - 1 WHERE company_id = old.company_id AND kind = old.kind;
    INSERT INTO sum_paths VALUES (new.company_id, new.kind, 1) ON CONFLICT DO UPDATE SET total = total + 1;
END;

-- Nothing is read from this view. Writing to it adds a booking to the totals, or takes one away.
CREATE VIEW sum_spend_change AS
SELECT 0 AS sign, company_id, occurred_at, agent_id, input_tokens, cached_input_tokens, output_tokens, cost, estimated
FROM spend;
CREATE TRIGGER spend_changed INSTEAD OF INSERT ON sum_spend_change BEGIN
    INSERT INTO sum_spend VALUES (
        new.company_id, new.occurred_at / 86400000, new.agent_id,
        new.sign * new.input_tokens, new.sign * new.cached_input_tokens, new.sign * new.output_tokens,
        new.sign * COALESCE(new.cost, 0), new.sign * COALESCE(new.cost * new.estimated, 0), new.sign * (new.cost IS NULL)
    ) ON CONFLICT DO UPDATE SET
        input_tokens = input_tokens + excluded.input_tokens,
        cached_input_tokens = cached_input_tokens + excluded.cached_input_tokens,
        output_tokens = output_tokens + excluded.output_tokens,
        cost = cost + excluded.cost, estimated = estimated + excluded.estimated, unpriced = unpriced + excluded.unpriced;
END;
CREATE TRIGGER spend_insert AFTER INSERT ON spend BEGIN
    INSERT INTO sum_spend_change VALUES (1, new.company_id, new.occurred_at, new.agent_id,
        new.input_tokens, new.cached_input_tokens, new.output_tokens, new.cost, new.estimated);
END;
CREATE TRIGGER spend_delete AFTER DELETE ON spend BEGIN
    INSERT INTO sum_spend_change VALUES (-1, old.company_id, old.occurred_at, old.agent_id,
        old.input_tokens, old.cached_input_tokens, old.output_tokens, old.cost, old.estimated);
END;
CREATE TRIGGER spend_update AFTER UPDATE ON spend BEGIN
    INSERT INTO sum_spend_change VALUES (-1, old.company_id, old.occurred_at, old.agent_id,
        old.input_tokens, old.cached_input_tokens, old.output_tokens, old.cost, old.estimated);
    INSERT INTO sum_spend_change VALUES (1, new.company_id, new.occurred_at, new.agent_id,
        new.input_tokens, new.cached_input_tokens, new.output_tokens, new.cost, new.estimated);
END;
