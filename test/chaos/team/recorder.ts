/** Triggers of the campaign's own, which keep what the product deletes: every lease, and every write with its writer. */
export const RECORDER = `
  CREATE SCHEMA recorder;
  CREATE TABLE recorder.leases (id text PRIMARY KEY, name text, ends timestamptz);
  CREATE TABLE recorder.writes (
    number serial, at timestamptz, writer text, has_lease boolean, id text, revision int, status text
  );

  CREATE FUNCTION recorder.note_lease() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
  BEGIN
    INSERT INTO recorder.leases
    VALUES (coalesce(NEW.id, OLD.id), NEW.name, coalesce(NEW.expires_at, least(OLD.expires_at, clock_timestamp())))
    ON CONFLICT (id) DO UPDATE SET ends = excluded.ends;
    RETURN NULL;
  END $$;
  CREATE TRIGGER recorder AFTER INSERT OR UPDATE OR DELETE ON dev_triangle.runners
  FOR EACH ROW EXECUTE FUNCTION recorder.note_lease();

  CREATE FUNCTION recorder.note_write() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
  DECLARE
    writer text := current_setting('application_name');
    has_lease boolean := EXISTS (
      SELECT FROM dev_triangle.runners WHERE 'lease ' || id = writer AND expires_at > statement_timestamp()
    );
  BEGIN
    IF TG_TABLE_NAME = 'records' THEN
      INSERT INTO recorder.writes VALUES (DEFAULT, clock_timestamp(), writer, has_lease, NEW.id, NEW.revision, NEW.status);
    ELSE
      INSERT INTO recorder.writes VALUES (DEFAULT, clock_timestamp(), writer, has_lease, coalesce(NEW.key, OLD.key));
    END IF;
    RETURN NULL;
  END $$;
  CREATE TRIGGER recorder AFTER INSERT OR UPDATE ON dev_triangle.records
  FOR EACH ROW EXECUTE FUNCTION recorder.note_write();
  CREATE TRIGGER recorder AFTER INSERT OR UPDATE OR DELETE ON dev_triangle.artifacts
  FOR EACH ROW EXECUTE FUNCTION recorder.note_write();
`;

const ms = (column) => `(extract(epoch FROM ${column}) * 1000)::float8`;
const QUERIES = {
  records: `SELECT fields FROM dev_triangle.records`,
  runners: 'SELECT name FROM dev_triangle.runners',
  entries: `SELECT workflow_uuid AS id FROM dev_triangle_queue.workflow_status WHERE status IN ('ENQUEUED', 'PENDING')`,
  artifacts: `SELECT kind, key, encode(string_agg(content, '' ORDER BY start), 'base64') AS content
    FROM dev_triangle.artifacts JOIN dev_triangle.chunks USING (version) GROUP BY kind, key`,
  leases: `SELECT id, name, ${ms('ends')} AS ends FROM recorder.leases`,
  writes: `SELECT ${ms('at')} AS at, writer, has_lease AS "hasLease", id, revision, status FROM recorder.writes ORDER BY number`,
  /** Every row of the product's and its engine's, as text. */
  dump: `SELECT query_to_xml(format('TABLE %I.%I', schemaname, tablename), true, false, '')::text AS text
    FROM pg_tables WHERE schemaname LIKE 'dev_triangle%' AND tablename <> 'chunks'`,
};

export async function readTables({ query }) {
  const tables = {};
  for (const [name, sql] of Object.entries(QUERIES)) tables[name] = await query(sql);
  return tables;
}
