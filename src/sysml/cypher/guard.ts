import { TriangleError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { words } from '../syntax/names.ts';

const STARTS = words('MATCH OPTIONAL WITH UNWIND RETURN CALL');
const PROCEDURES = words('SHOW_TABLES TABLE_INFO SHOW_CONNECTION SHOW_FUNCTIONS DB_VERSION');
/** After a reading start, only these can open a clause that does more than read the graph. */
const FORBIDDEN = words(`CREATE MERGE SET DELETE DETACH REMOVE DROP ALTER COPY LOAD EXPORT IMPORT ATTACH INSTALL
  UNINSTALL USE CHECKPOINT BEGIN COMMIT ROLLBACK NEXTVAL`);

const TOKEN = new RegExp(
  [
    /(?<gap>\s+|\/\/[^\r\n]*|\/\*.*?\*\/)/,
    /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`/,
    /\d+(?:\.\d+)?(?:[eE]-?\d+)?/,
    /[A-Za-z_]\w*/,
    /[-+*%^=<>!~&|.,:;$()[\]{}]|\/(?!\*)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gsy',
);

/**
 * Returns the query as it is to be run, or throws unless it only reads the graph. The engine's read-only mode is not
 * enough: there `LOAD FROM` still reads any file, and `COPY ... TO` still overwrites one. Comments are taken out, so
 * that the engine cannot disagree about where one ends.
 */
export function readingQuery(query: string): string {
  const matches = [...query.matchAll(TOKEN)];
  const understood = matches.reduce((length, [text]) => length + text.length, 0);
  if (understood < query.length) {
    const rest = clip(query.slice(understood), 30);
    throw new TriangleError('invalid_query', `The query cannot be read from: ${rest}. Close its quotes and comments.`);
  }
  const tokens = matches.filter(({ groups }) => !groups?.gap).map(([text]) => text.toUpperCase());
  while (tokens.at(-1) === ';') tokens.pop();

  if (!STARTS.has(tokens[0] ?? '')) throw refusal(`starts with ${clip(tokens[0] ?? 'nothing', 30)}`);
  for (const [index, token] of tokens.entries()) {
    if (token === ';') throw refusal('has more than one statement');
    if (FORBIDDEN.has(token)) throw refusal(`uses ${token} (put it in backticks if it is a name)`);
    if (token === 'CALL' && !(PROCEDURES.has(tokens[index + 1] ?? '') && tokens[index + 2] === '(')) {
      throw refusal(`calls something other than ${[...PROCEDURES].join(', ').toLowerCase()}`);
    }
  }
  return matches
    .map(({ 0: text, groups }) => (groups?.gap || text === ';' ? ' ' : text))
    .join('')
    .trim();
}

function refusal(problem: string): TriangleError {
  const advice = 'Use one statement of MATCH, WHERE, WITH, UNWIND and RETURN.';
  return new TriangleError('read_only', `cypher only reads the graph, and this query ${problem}. ${advice}`);
}
