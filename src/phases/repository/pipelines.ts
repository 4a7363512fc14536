import { stringify } from 'yaml';
import { singleQuoted } from '../../base/shell.ts';
import type { CiType } from '../choices.ts';
import type { Tools } from './toolchains.ts';

export interface Job extends Tools {
  /** Lower-case letters, digits and dashes. */
  id: string;
  /** Lines for a POSIX shell, each of which starts in the repository's root. */
  commands: string[];
  minutes: number;
}

export interface Pipeline {
  jobs: Job[];
  /** Runs on `branch`, after every job has passed. */
  deploy: Job | undefined;
  branch: string;
  /** The variables that the commands may need. */
  env: string[];
}

const HEADER = "Runs this repository's suites. Written by `dev-triangle phases ci`; edit it freely.";
const PLAIN_IMAGE = 'buildpack-deps:stable';

interface Service {
  file: string;
  render(pipeline: Pipeline): string;
  /** What a person has to see to before it can pass. */
  cautions?(pipeline: Pipeline): string[];
}

export const PIPELINES: Record<CiType, Service> = {
  'github-actions': { file: '.github/workflows/suites.yml', render: github },
  'gitlab-ci': { file: '.gitlab-ci.yml', render: gitlab, cautions: mixedJobs },
  circleci: { file: '.circleci/config.yml', render: circleci, cautions: mixedJobs },
  jenkins: { file: 'Jenkinsfile', render: jenkins },
};

export function shellWord(word: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : singleQuoted(word);
}

function github({ jobs, deploy, branch, env }: Pipeline): string {
  const expression = (inside: string) => `\${{ ${inside} }}`;
  // The runner supplies these, and refuses secrets of such names.
  const secrets = env.filter((name) => name === 'GITHUB_TOKEN' || !/^(GITHUB|RUNNER)_/i.test(name));
  const variables = Object.fromEntries(secrets.map((name) => [name, expression(`secrets.${name}`)]));
  const step = (command: string) => ({ run: command.replaceAll('${{', () => expression("'${{'")) });
  const describe = ({ actions, installs, commands, minutes }: Job) => ({
    'runs-on': 'ubuntu-latest',
    'timeout-minutes': Math.min(minutes, 360),
    env: secrets.length > 0 ? variables : undefined,
    steps: [{ uses: 'actions/checkout@v5' }, ...actions, ...[...installs, ...commands].map(step)],
  });
  const onBranch = `github.event_name == 'push' && github.ref == 'refs/heads/${branch.replaceAll("'", "''")}'`;
  return yaml({
    name: 'Suites',
    on: { push: { branches: [branch] }, pull_request: {} },
    permissions: { contents: 'read' },
    jobs: {
      ...Object.fromEntries(jobs.map((job) => [job.id, describe(job)])),
      ...(deploy && { [deploy.id]: { needs: jobs.map(({ id }) => id), if: onBranch, ...describe(deploy) } }),
    },
  });
}

function gitlab({ jobs, deploy }: Pipeline): string {
  const describe = (stage: string, { images, installs, commands, minutes }: Job) => ({
    stage,
    image: images[0] ?? PLAIN_IMAGE,
    timeout: `${minutes} minutes`,
    // One shell runs the whole script here, so a `cd` would reach the next command.
    script: [...installs, ...commands].map((line) =>
      /^(?!cd |export )[\w ./=:@-]+$/.test(line) ? line : `sh -c ${shellWord(line)}`,
    ),
  });
  const rules = [{ if: '$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH' }];
  return yaml({
    stages: deploy ? ['test', 'deploy'] : ['test'],
    ...Object.fromEntries(jobs.map((job) => [job.id, describe('test', job)])),
    ...(deploy && { [deploy.id]: { ...describe('deploy', deploy), rules } }),
  });
}

function circleci({ jobs, deploy, branch }: Pipeline): string {
  const describe = ({ images, installs, commands, minutes }: Job) => ({
    docker: [{ image: images[0] ?? PLAIN_IMAGE }],
    steps: [
      'checkout',
      ...[...installs, ...commands].map((line) => ({
        run: { command: line.replaceAll('<<', '\\<<'), no_output_timeout: `${minutes}m` },
      })),
    ],
  });
  const ids = jobs.map(({ id }) => id);
  const last = deploy ? [{ [deploy.id]: { requires: ids, filters: { branches: { only: branch } } } }] : [];
  return yaml({
    version: 2.1,
    jobs: Object.fromEntries([...jobs, ...(deploy ? [deploy] : [])].map((job) => [job.id, describe(job)])),
    workflows: { suites: { jobs: [...ids, ...last] } },
  });
}

/** It runs on the agent as it is, so the agent has to have the tools. */
function jenkins({ jobs, deploy, branch, env }: Pipeline): string {
  const groovy = (text: string) => `'${text.replace(/[\\']/g, '\\$&').replaceAll('\n', '\\n')}'`;
  const block = (head: string, lines: string[]) => [`${head} {`, ...lines.map((line) => `  ${line}`), '}'];
  const sh = (command: string) => `sh ${groovy(command)}`;
  const stage = ({ id, commands, minutes }: Job, ...conditions: string[]) =>
    block(`stage(${groovy(id)})`, [
      ...conditions,
      `options { timeout(time: ${minutes}, unit: 'MINUTES') }`,
      ...block('steps', commands.map(sh)),
    ]);
  const credentials = env.map((name) => `${name} = credentials(${groovy(name)})`);
  const stages = [
    ...jobs.flatMap((job) => stage(job)),
    ...(deploy ? stage(deploy, `when { branch ${groovy(branch)} }`) : []),
  ];
  const body = ['agent any', ...(env.length > 0 ? block('environment', credentials) : []), ...block('stages', stages)];
  return [`// ${HEADER}`, ...block('pipeline', body), ''].join('\n');
}

/** A job runs in one image, which has the tools of one language. */
function mixedJobs({ jobs, deploy }: Pipeline): string[] {
  return [...jobs, ...(deploy ? [deploy] : [])].flatMap(({ id, images }) => {
    const [image, ...others] = images;
    return others.length > 0
      ? `${id} runs in ${image}, and also needs the tools of ${others.join(', ')}: give it an image with all.`
      : [];
  });
}

/** As YAML 1.1, which the services read: there a command such as `yes` has to be quoted. */
function yaml(value: object): string {
  const text = stringify(value, { lineWidth: 0, aliasDuplicateObjects: false, version: '1.1', singleQuote: true });
  return `# ${HEADER}\n${text.replace(/^'on':/m, 'on:')}`;
}
