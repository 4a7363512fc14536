import { join } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import { readText } from '../../base/files.ts';
import { slug } from '../../base/text.ts';
import { inferChecks } from '../../checks/inference/infer.ts';
import { type Command, parseVerifyFile, VERIFY_PATH, type VerifyFile } from '../../checks/suites/verify-file.ts';
import { currentBranch, repositoryRoot, tryGit } from '../../system/git.ts';
import { snapshotTree } from '../../system/snapshot.ts';
import type { CiType } from '../choices.ts';
import { type Job, PIPELINES, type Pipeline, shellWord } from '../repository/pipelines.ts';
import { listFiles, readSource } from '../repository/survey.ts';
import { toolsFor } from '../repository/toolchains.ts';
import type { Workspace } from '../workspace.ts';
import { writeNewFiles } from '../write-new-files.ts';

const SETUP_MINUTES = 10;
const DEPLOY_MINUTES = 30;
const DEPLOYMENTS = [
  {
    file: 'package.json',
    holds: /"scripts"\s*:\s*\{(?:[^"}]|"(?:\\.|[^"\\])*")*?"deploy"\s*:/,
    command: 'npm run deploy',
  },
  { file: 'Makefile', holds: /^deploy *:/m, command: 'make deploy' },
  { file: 'scripts/deploy.sh', holds: /\S/, command: 'bash scripts/deploy.sh' },
];

/** What a job does after the setup. */
type Script = Pick<Job, 'id' | 'commands' | 'minutes'>;

interface Request {
  type: CiType;
  runTests?: boolean;
  deploy?: boolean;
  dryRun?: boolean;
}

/** A job for each suite, with the same commands that check a task. */
export async function generateCi(workspace: Workspace, { type, runTests = true, deploy = false, dryRun }: Request) {
  const { root } = workspace;
  const checks = await checksOf(root);
  const setup = checks.setup.map(shellLine);
  if (!runTests && setup.length === 0) {
    throw new TriangleError(
      'no_checks',
      `Without tests or a setup in ${VERIFY_PATH}, nothing would run. Run the tests.`,
    );
  }
  const files = await listFiles(root);
  const job = ({ id, commands: own, minutes }: Script): Job => {
    const commands = [...setup, ...own];
    return { id, commands, minutes, ...toolsFor(commands, files) };
  };
  const jobs = (runTests ? suiteScripts(checks) : [{ id: 'setup', commands: [], minutes: SETUP_MINUTES }]).map(job);
  const { file, render, cautions } = PIPELINES[type];
  // Every service sets this one itself.
  const env = checks.env.filter((name) => name !== 'CI');
  const pipeline: Pipeline = {
    jobs,
    deploy: deploy ? job({ id: 'deploy', commands: [await deployCommand(root)], minutes: DEPLOY_MINUTES }) : undefined,
    branch: await defaultBranch(root),
    env,
  };
  const content = render(pipeline);
  const subject = 'Add a pipeline for the suites';
  const written = await writeNewFiles(workspace, { [file]: content }, { subject, dryRun });
  const notes = [
    `${file} runs: ${jobs.map(({ id }) => id).join(', ')}.`,
    ...(cautions?.(pipeline) ?? []),
    env.length > 0 && `Give the service these secrets: ${env.join(', ')}.`,
    checks.copy.length > 0 && `The suites need files that git does not have: ${checks.copy.join(', ')}.`,
  ];
  return { message: notes.filter(Boolean).join(' '), ...written, pipeline_config: content };
}

async function checksOf(root: string): Promise<VerifyFile> {
  const declared = await readText(join(root, VERIFY_PATH), 2 ** 21);
  if (declared !== undefined) return parseVerifyFile(declared);
  const inferred = (await repositoryRoot(root)) === root && (await inferChecks(root, await snapshotTree(root)));
  if (inferred) return inferred;
  throw new TriangleError('no_checks', `${root} has no suite for a pipeline to run. Run \`dev-triangle init\` there.`);
}

function suiteScripts({ suites }: VerifyFile): Script[] {
  const ids = new Set<string>();
  return Object.entries(suites).map(([name, { commands, timeoutSec }], at) => {
    const plain = `suite-${slug(name) || at + 1}`;
    const id = ids.has(plain) ? `${plain}--${at + 1}` : plain;
    ids.add(id);
    return { id, commands: commands.map(shellLine), minutes: Math.ceil(timeoutSec / 60) + SETUP_MINUTES };
  });
}

function shellLine(command: Command): string {
  return typeof command === 'string' ? command.trim() : command.map(shellWord).join(' ');
}

async function deployCommand(root: string): Promise<string> {
  for (const { file, holds, command } of DEPLOYMENTS)
    if (holds.test((await readSource(root, file)) ?? '')) return command;
  const ways = 'a deploy script in package.json, a deploy target in the Makefile, or scripts/deploy.sh';
  throw new TriangleError('no_deploy_command', `The repository does not say how it is deployed. Add ${ways}.`);
}

async function defaultBranch(root: string): Promise<string> {
  const refs = ['refs/remotes/origin/HEAD', 'refs/heads/main', 'refs/heads/master'];
  const { stdout } = await tryGit(root, ['for-each-ref', '--format=%(refname:lstrip=2) %(symref:lstrip=3)', ...refs]);
  const remote = /^origin\/HEAD (\S+)/m.exec(stdout)?.[1];
  return remote ?? /^(main|master) /m.exec(stdout)?.[1] ?? (await currentBranch(root)) ?? 'main';
}
