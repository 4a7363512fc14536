import * as z from 'zod';
import { TriangleError } from '../../base/errors.ts';
import { formatBytes } from '../../base/text.ts';
import { git, streamGit } from '../../system/git.ts';
import { treeOf } from '../../system/git-queries.ts';
import { call } from '../cloud/http.ts';
import { HOW_TO_ASK } from '../cloud/questions.ts';
import type { Connection } from '../cloud/service.ts';
import type { CloudWork } from '../cloud-contract.ts';
import { listAll, sessionPath } from './api.ts';

const MAX_INLINE_BYTES = 5 * 2 ** 20;
/** Below the service's 50 MiB, since a part is held in memory. A sandbox takes fifty files, and one is our script. */
const PART_BYTES = 8 * 2 ** 20;
const MAX_PARTS = 49;
const UPLOAD_TIMEOUT_MS = 600_000;
const UPLOAD_LIFE_SEC = 86_400;

export const HAND_IN =
  'Whenever you end a turn, first run `sh /workspace/hand-in.sh`. It hands in your change, and nothing else does.';
export const INSTRUCTIONS = `Work in the git repository /workspace/repo. It has no remote and no history. ${HAND_IN} ${HOW_TO_ASK}`;

/** A patch that the agent has handed in. Its name tells which sandbox made it, and of which tree. */
export interface HandIn {
  artifactId: string;
  turnId: string;
  sandbox: string;
  tree: string;
}

/**
 * The API knows no repository. So the sandbox gets the objects of two trees, the base's and that of the work so far.
 * With no commit among them, nothing else can be reached: no history, no other branch, no stash and no untracked file.
 */
export async function sandboxFor(connection: Connection, { repoPath, base, tree }: CloudWork) {
  const baseTree = await treeOf(repoPath, base);
  const identity = '-c user.name=Base -c user.email=base@localhost';
  const setUp = [
    `git init --quiet ${tree.length === 64 ? '--object-format=sha256 ' : ''}repo`,
    'cat upload/part-* | git -C repo index-pack --stdin',
    'cd repo',
    `git update-ref HEAD "$(git ${identity} commit-tree -m Base ${baseTree})"`,
    `git read-tree -u --reset ${tree}`,
    "od -An -N6 -tx1 /dev/urandom | tr -d ' \\n' > .git/sandbox",
  ];
  const handIn = [
    'set -e',
    'cd "$(dirname "$0")/repo"',
    'git add --all',
    'tree=$(git write-tree)',
    'echo >> .git/hand-ins',
    'mkdir -p ../outputs',
    'rm -f ../outputs/*.patch',
    'name=$(cat .git/sandbox)-$(($(wc -l < .git/hand-ins)))-$tree',
    `git diff-tree -r -p --binary ${baseTree} "$tree" > "../outputs/$name.patch"`,
    'echo Handed in.',
  ];
  const parts = await upload(connection, repoPath, [baseTree, tree]);
  return {
    type: 'openai_hosted',
    network: { access: 'enabled' },
    files: [
      { ...inline(Buffer.from(`${handIn.join('\n')}\n`)), path: '/workspace/hand-in.sh' },
      ...parts.map((part, index) => ({ ...part, path: `/workspace/upload/part-${`${index}`.padStart(2, '0')}` })),
    ],
    setup_commands: [{ command: setUp.join(' && '), cwd: '/workspace' }],
  };
}

/** Oldest first. A file that a later turn publishes again is no new hand-in. */
export async function listHandIns(connection: Connection, sessionId: string): Promise<HandIn[]> {
  const schema = z.object({ id: z.string(), path: z.string(), turn_id: z.string() });
  const byPath = new Map<string, HandIn>();
  for (const { id, path, turn_id } of await listAll(connection, sessionPath(sessionId, 'artifacts'), schema)) {
    const [, sandbox, tree] = /^\/workspace\/outputs\/(\w+)-\d+-([0-9a-f]+)\.patch$/.exec(path) ?? [];
    if (sandbox && tree && !byPath.has(path)) byPath.set(path, { artifactId: id, turnId: turn_id, sandbox, tree });
  }
  return [...byPath.values()];
}

/** The service may replace a sandbox unasked. The conversation survives that, and the earlier work does not. */
export function wasReplaced(handIns: HandIn[]): boolean {
  return handIns.some(({ sandbox }) => sandbox !== handIns[0]?.sandbox);
}

/** Sends a pack of the trees, in parts as git writes it. A small one goes with the request that starts the session. */
async function upload(connection: Connection, repoPath: string, trees: string[]): Promise<object[]> {
  const refuseOver = (bytes: number) => {
    if (bytes <= MAX_PARTS * PART_BYTES) return;
    const problem = `The files of ${repoPath} pack to more than the ${formatBytes(MAX_PARTS * PART_BYTES)} that can be uploaded`;
    throw new TriangleError('too_large', `${problem}. Choose another worker.`);
  };
  refuseOver(Number(await git(repoPath, ['rev-list', '--objects', '--disk-usage', ...trees])));
  const parts: object[] = [];
  let held: Buffer[] = [];
  let heldBytes = 0;
  const sendWholeParts = async (pack: AsyncIterable<Buffer>) => {
    for await (const chunk of pack) {
      held.push(chunk);
      heldBytes += chunk.length;
      if (heldBytes <= PART_BYTES) continue;
      refuseOver((parts.length + 2) * PART_BYTES);
      const bytes = Buffer.concat(held);
      parts.push(await uploadFile(connection, bytes.subarray(0, PART_BYTES)));
      held = [bytes.subarray(PART_BYTES)];
      heldBytes -= PART_BYTES;
    }
  };
  const options = { input: `${trees.join('\n')}\n`, signal: connection.signal };
  await streamGit(repoPath, ['pack-objects', '--revs', '--stdout', '--quiet'], sendWholeParts, options);
  const rest = Buffer.concat(held);
  return [...parts, rest.length <= MAX_INLINE_BYTES ? inline(rest) : await uploadFile(connection, rest)];
}

function inline(bytes: Buffer) {
  return { type: 'inline', data: bytes.toString('base64') };
}

/** It expires by itself, so one that is left over from a repeated or broken start needs no tidying. */
async function uploadFile(connection: Connection, bytes: Buffer<ArrayBuffer>) {
  const body = new FormData();
  body.set('purpose', 'user_data');
  body.set('expires_after[anchor]', 'created_at');
  body.set('expires_after[seconds]', `${UPLOAD_LIFE_SEC}`);
  body.set('file', new Blob([bytes]), 'repository.pack');
  const patient = { ...connection, timeoutMs: Math.max(connection.timeoutMs, UPLOAD_TIMEOUT_MS) };
  const { id } = await call(patient, { path: 'files', body, retries: 3 }, z.object({ id: z.string() }));
  return { type: 'file_id', file_id: id };
}
