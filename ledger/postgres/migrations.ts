/** The engine keeps its tables here, and migrates them itself when a runner starts. */
export const ENGINE_SCHEMA = 'dev_triangle_queue';

/** The codes with which our functions refuse a write. */
export const REFUSALS = { newerSchema: 'DT001', leaseLost: 'DT002' };

/** The schema's version is the number of these that have run. One that has been released never changes. */
export const MIGRATIONS = [
  `
  CREATE SCHEMA dev_triangle;

  -- One row. Every write of a record takes its lock, so commits are numbered in the order in which they become visible.
  CREATE TABLE dev_triangle.ledger (id uuid NOT NULL, version int NOT NULL, commits bigint NOT NULL);
  INSERT INTO dev_triangle.ledger VALUES (gen_random_uuid(), 0, 0);

  CREATE TABLE dev_triangle.records (
    id text PRIMARY KEY,
    sequence bigint NOT NULL UNIQUE,
    commit bigint NOT NULL UNIQUE,
    revision int NOT NULL,
    kind text NOT NULL,
    provider text NOT NULL,
    status text NOT NULL,
    repo_path text COLLATE "C",
    request_key text UNIQUE,
    task_id text,
    member text,
    changed_at double precision,
    whole_id text COLLATE "C",
    short_id text COLLATE "C",
    words text NOT NULL,
    is_listed boolean NOT NULL,
    is_running boolean NOT NULL,
    is_untold boolean NOT NULL,
    entry text,
    summary json NOT NULL,
    fields json NOT NULL
  );
  CREATE INDEX ON dev_triangle.records (kind, sequence);
  CREATE INDEX ON dev_triangle.records (status, sequence);
  CREATE INDEX ON dev_triangle.records (kind, sequence) WHERE is_running;
  CREATE INDEX ON dev_triangle.records (repo_path);
  CREATE INDEX ON dev_triangle.records (changed_at);
  CREATE INDEX ON dev_triangle.records (whole_id);
  CREATE INDEX ON dev_triangle.records (short_id);
  CREATE INDEX ON dev_triangle.records (member) WHERE is_untold;
  CREATE INDEX ON dev_triangle.records (entry) WHERE entry IS NOT NULL;

  -- Lets a client whose connection broke during a write send it again, and have it happen once. An upload's token is
  -- the artifact's version.
  CREATE TABLE dev_triangle.writes (token uuid PRIMARY KEY, at timestamptz NOT NULL DEFAULT now());

  CREATE TABLE dev_triangle.runners (
    id text PRIMARY KEY,
    name text NOT NULL,
    host text NOT NULL,
    member text NOT NULL DEFAULT session_user,
    offer json NOT NULL,
    state text NOT NULL,
    seen_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL
  );

  -- An artifact's content is the chunks of its version, so one update replaces all of it.
  CREATE TABLE dev_triangle.artifacts (
    kind text,
    key text COLLATE "C",
    version uuid NOT NULL UNIQUE,
    bytes bigint NOT NULL,
    changed_at double precision NOT NULL,
    home text NOT NULL,
    PRIMARY KEY (kind, key)
  );
  CREATE TABLE dev_triangle.chunks (
    version uuid,
    start bigint,
    content bytea NOT NULL,
    PRIMARY KEY (version, start)
  );

  -- The fence. The lock on the runner's row keeps it from being retired until this write is through.
  CREATE FUNCTION dev_triangle.require_writer(known_version int, runner text) RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    IF (SELECT version FROM dev_triangle.ledger) > known_version THEN
      RAISE 'the schema is newer' USING ERRCODE = '${REFUSALS.newerSchema}';
    END IF;
    PERFORM FROM dev_triangle.runners WHERE id = runner AND expires_at > clock_timestamp() FOR KEY SHARE;
    IF runner IS NOT NULL AND NOT FOUND THEN
      RAISE 'the lease is lost' USING ERRCODE = '${REFUSALS.leaseLost}';
    END IF;
  END $$;

  -- Returns the record's sequence, or null if something that the writer had read has changed since.
  CREATE FUNCTION dev_triangle.write_record(
    known_version int, runner text, write_token uuid, seen_revisions json, seen_commits bigint,
    columns json, new_summary json, new_fields json, enqueued json
  ) RETURNS bigint LANGUAGE plpgsql AS $$
  DECLARE
    next dev_triangle.records := json_populate_record(NULL::dev_triangle.records, columns);
  BEGIN
    SELECT commits + 1 INTO next.commit FROM dev_triangle.ledger FOR UPDATE;
    SELECT sequence INTO next.sequence FROM dev_triangle.records WHERE id = next.id;
    IF EXISTS (SELECT FROM dev_triangle.writes WHERE token = write_token) THEN RETURN next.sequence; END IF;
    PERFORM dev_triangle.require_writer(known_version, runner);
    IF seen_commits + 1 <> next.commit
      OR EXISTS (SELECT FROM dev_triangle.records WHERE request_key = next.request_key AND id <> next.id)
      OR EXISTS (
        SELECT FROM json_each_text(seen_revisions) AS seen
        WHERE seen.value::int IS DISTINCT FROM (SELECT revision FROM dev_triangle.records WHERE id = seen.key)
      )
    THEN RETURN NULL; END IF;

    next.sequence := coalesce(next.sequence, next.commit);
    next.summary := new_summary;
    next.fields := new_fields;
    DELETE FROM dev_triangle.records WHERE id = next.id;
    INSERT INTO dev_triangle.records SELECT next.*;
    UPDATE dev_triangle.ledger SET commits = next.commit;
    INSERT INTO dev_triangle.writes VALUES (write_token);
    IF enqueued IS NOT NULL THEN
      PERFORM ${ENGINE_SCHEMA}.enqueue_workflow(
        workflow_name => 'attend', workflow_id => next.entry, positional_args => ARRAY[to_json(next.id)],
        queue_name => enqueued->>'queue', queue_partition_key => enqueued->>'lane',
        -- The oldest task goes first, also after it has lost its runner.
        priority => (next.sequence % 1e9 + CASE WHEN (enqueued->>'goesLast')::boolean THEN 1e9 ELSE 0 END)::int
      );
    END IF;
    PERFORM pg_notify('dev_triangle', left(concat_ws(' ', next.id, columns->>'task_id'), 1000));
    RETURN next.sequence;
  END $$;

  CREATE FUNCTION dev_triangle.write_artifact(known_version int, runner text, columns json)
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    next dev_triangle.artifacts := json_populate_record(NULL::dev_triangle.artifacts, columns);
  BEGIN
    PERFORM dev_triangle.require_writer(known_version, runner);
    PERFORM pg_advisory_xact_lock(hashtext(next.kind), hashtext(next.key));
    -- A repeat must not bring back a version that has been replaced since, or shorten one that has grown.
    IF next.bytes > 0 AND NOT EXISTS (SELECT FROM dev_triangle.chunks WHERE version = next.version AND start = 0)
      OR EXISTS (SELECT FROM dev_triangle.artifacts WHERE version = next.version AND bytes >= next.bytes)
    THEN RETURN; END IF;
    WITH replaced AS (DELETE FROM dev_triangle.artifacts WHERE kind = next.kind AND key = next.key RETURNING version)
    DELETE FROM dev_triangle.chunks WHERE version IN (SELECT version FROM replaced) AND version <> next.version;
    INSERT INTO dev_triangle.artifacts SELECT next.*;
  END $$;

  CREATE FUNCTION dev_triangle.remove_artifacts(known_version int, runner text, of_kind text, top text)
  RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM dev_triangle.require_writer(known_version, runner);
    WITH removed AS (
      DELETE FROM dev_triangle.artifacts
      WHERE kind = of_kind AND (key = top OR key > top || '/' AND key < top || '0') RETURNING version
    )
    DELETE FROM dev_triangle.chunks WHERE version IN (SELECT version FROM removed);
  END $$;
  `,
];
