import { expect, test } from 'vitest';
import { readingQuery } from '../../src/sysml/cypher/guard.ts';

test.each([
  'MATCH (n:Node) RETURN n.id',
  "optional match (n) where n.name = 'CREATE; \\' LOAD FROM' return n.id as `set`",
  "CALL table_info('Node') RETURN *",
  'UNWIND [1.5e3, 2] AS x WITH x RETURN x / 2',
])('runs as it is: %s', (query) => {
  expect(readingQuery(query)).toBe(query);
});

test('comments and a last semicolon are taken out', () => {
  expect(readingQuery('// DELETE\nRETURN/* ; */1;')).toBe('RETURN 1');
});

test.each([
  'CREATE (:Node {key: 1})',
  'MATCH (n) SET n.name = 1',
  'MATCH (n) DETACH DELETE n',
  "LOAD FROM 'rows.csv' RETURN *",
  "WITH 1 AS x LoAd/**/FROM 'rows.csv' RETURN *",
  "UNWIND [1] AS x WITH x WHERE x < 1e5LOAD FROM 'rows.csv' RETURN *",
  "COPY (MATCH (n) RETURN n.id) TO 'rows.csv'",
  "EXPORT DATABASE 'copy'",
  'INSTALL json',
  'CALL timeout=0',
  "CALL read_csv_serial('rows.csv') RETURN *",
  "MATCH (n) CALL `read_csv_serial`('rows.csv') RETURN *",
  'RETURN 1; RETURN 2',
  '',
])('is refused: %s', (query) => {
  expect(() => readingQuery(query)).toThrow(expect.objectContaining({ code: 'read_only' }));
});

test.each(["RETURN 'open", 'RETURN 1 /* open', 'RETURN \u0001'])('cannot be read: %j', (query) => {
  expect(() => readingQuery(query)).toThrow(expect.objectContaining({ code: 'invalid_query' }));
});
