-- These go by statement, since each change to a row in one transaction makes the next one slower.
-- The argument is the sign.
CREATE FUNCTION count_statuses() RETURNS TRIGGER LANGUAGE plpgsql AS $$ BEGIN
    IF TG_LEVEL = 'ROW' THEN
        INSERT INTO sum_statuses VALUES (old.company_id, old.status, -1), (new.company_id, new.status, 1)
        ON CONFLICT (company_id, status) DO UPDATE SET total = sum_statuses.total + excluded.total;
    ELSE
        INSERT INTO sum_statuses SELECT company_id, status, SUM(TG_ARGV[0]::INT) FROM changed GROUP BY 1, 2
        ON CONFLICT (company_id, status) DO UPDATE SET total = sum_statuses.total + excluded.total;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER added AFTER INSERT ON issues REFERENCING NEW TABLE changed EXECUTE FUNCTION count_statuses(1);
CREATE TRIGGER removed AFTER DELETE ON issues REFERENCING OLD TABLE changed EXECUTE FUNCTION count_statuses('-1');
CREATE TRIGGER moved AFTER UPDATE OF status ON issues FOR EACH ROW WHEN (old.status <> new.status)
    EXECUTE FUNCTION count_statuses();

CREATE FUNCTION count_paths() RETURNS TRIGGER LANGUAGE plpgsql AS $$ BEGIN
    IF TG_LEVEL = 'ROW' THEN
        INSERT INTO sum_paths VALUES (old.company_id, old.kind, -1), (new.company_id, new.kind, 1)
        ON CONFLICT (company_id, kind) DO UPDATE SET total = sum_paths.total + excluded.total;
    ELSE
        INSERT INTO sum_paths SELECT company_id, kind, SUM(TG_ARGV[0]::INT) FROM changed GROUP BY 1, 2
        ON CONFLICT (company_id, kind) DO UPDATE SET total = sum_paths.total + excluded.total;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER added AFTER INSERT ON issue_paths REFERENCING NEW TABLE changed EXECUTE FUNCTION count_paths(1);
CREATE TRIGGER removed AFTER DELETE ON issue_paths REFERENCING OLD TABLE changed EXECUTE FUNCTION count_paths('-1');
CREATE TRIGGER moved AFTER UPDATE OF kind ON issue_paths FOR EACH ROW WHEN (old.kind <> new.kind)
    EXECUTE FUNCTION count_paths();

CREATE FUNCTION add_up_spend() RETURNS TRIGGER LANGUAGE plpgsql AS $$ DECLARE sign INT = TG_ARGV[0]; BEGIN
    INSERT INTO sum_spend AS t
    SELECT company_id, occurred_at / 86400000, agent_id,
        sign * SUM(input_tokens), sign * SUM(cached_input_tokens), sign * SUM(output_tokens),
        sign * COALESCE(SUM(cost), 0), sign * COALESCE(SUM(cost * estimated), 0), sign * (COUNT(*) - COUNT(cost))
    FROM changed GROUP BY 1, 2, 3
    ON CONFLICT (company_id, day, agent_id) DO UPDATE SET
        input_tokens = t.input_tokens + excluded.input_tokens,
        cached_input_tokens = t.cached_input_tokens + excluded.cached_input_tokens,
        output_tokens = t.output_tokens + excluded.output_tokens,
        cost = t.cost + excluded.cost, estimated = t.estimated + excluded.estimated, unpriced = t.unpriced + excluded.unpriced;
    RETURN NULL;
END $$;
CREATE TRIGGER added AFTER INSERT ON spend REFERENCING NEW TABLE changed EXECUTE FUNCTION add_up_spend(1);
CREATE TRIGGER removed AFTER DELETE ON spend REFERENCING OLD TABLE changed EXECUTE FUNCTION add_up_spend('-1');
CREATE TRIGGER was AFTER UPDATE ON spend REFERENCING OLD TABLE changed EXECUTE FUNCTION add_up_spend('-1');
CREATE TRIGGER became AFTER UPDATE ON spend REFERENCING NEW TABLE changed EXECUTE FUNCTION add_up_spend(1);
