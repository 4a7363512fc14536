import { basename } from 'node:path';
import { groupBy } from '../../base/collections.ts';
import { conventionalName } from '../conventions.ts';
import { detectFrameworks } from '../repository/frameworks.ts';
import { isCode, listFiles, readSource } from '../repository/survey.ts';
import type { Workspace } from '../workspace.ts';

const TEST =
  /(^|\/)([Tt]ests?|__tests__|spec|e2e|cypress)\/|Tests\/|([._-](test|spec)|Tests?)\.\w+$|(^|\/)(test_[^/]+|tests?\.\w+)$/;
const RUST_TESTS = /#\[(?:(?:\w+::)?(?:rs)?test|cfg\((?:all\()?test)\b/;
/** Source in languages that only count here, where the question is whether there is any. */
const OTHER_CODE = /\.(vue|svelte|astro|dart|exs?|erl|scala|clj|hs|ml|fs|lua|pl|r|jl|zig|m|sql|tf|ipynb|html|ps1)$/i;
const MANIFEST =
  /(^|\/)((package|composer|deno)\.json|(pyproject|Cargo)\.toml|requirements\.txt|setup\.py|Pipfile|go\.mod|Gemfile|pom\.xml|build\.(gradle(\.kts)?|sbt|zig)|CMakeLists\.txt|Makefile|meson\.build|Package\.swift|pubspec\.yaml|mix\.exs|[^/]+\.(csproj|fsproj|cabal|gemspec))$/;
const PATTERNS = {
  manifest: MANIFEST,
  readme: /^(docs\/|\.github\/)?readme(\.\w+)?$/i,
  gitignore: /^\.gitignore$/,
  docs: /^docs?\//,
  tests: TEST,
  suites: /^\.dev-triangle\/verify\.json$/,
};
const INFRASTRUCTURE = {
  ci: /^(\.(github|gitea|forgejo)\/workflows\/|\.(circleci|buildkite|woodpecker)\/|(\.(gitlab-ci|travis|drone|woodpecker)|(azure|bitbucket)-pipelines)\.ya?ml$|Jenkinsfile$)/,
  docker: /(^|\/)(Dockerfile|(docker-)?compose\.ya?ml)$/,
  terraform: /\.tf$/,
  kubernetes: /(^|\/)(k8s\/|Chart\.yaml$|kustomization\.ya?ml$)/,
};
/** What a pipeline that checks each of these would mention. */
const CHECKED_BY = {
  docker: /docker|buildah|podman|kaniko|hadolint/i,
  terraform: /terraform|tofu/i,
  kubernetes: /kube|helm|kustomize/i,
};
const MAX_STEPS = 10;

/** How directly the repository shows that the work is open. */
const CONFIDENCE = { missing: 0.9, suggested: 0.6 };

interface Request {
  frameworks?: boolean;
  infrastructure?: boolean;
}

interface Proposal {
  name: string;
  description: string;
  /** Each is a step, with the finding that calls for it. */
  gaps: (false | { step: string; because: string; artifact?: string; isGuess?: boolean })[];
  /** The kinds of file that bear on it. */
  patterns: string[];
}

/** Proposes phases from what the repository has and lacks. It writes nothing; plan_project takes the proposals. */
export async function inferPhases(workspace: Workspace, { frameworks = true, infrastructure = true }: Request) {
  const { root } = workspace;
  const files = await listFiles(root);
  const kinds = Object.entries({ ...PATTERNS, ...(infrastructure && INFRASTRUCTURE) });
  const found = new Map(
    kinds.flatMap(([kind, pattern]) => {
      const file = files.find((each) => pattern.test(each));
      return file ? [[kind, file] as const] : [];
    }),
  );
  const code = files.filter((file) => (isCode(file) || OTHER_CODE.test(file)) && !TEST.test(file));
  const { marked, selfTested } = await readCode(root, code);
  if (selfTested[0] && !found.has('tests')) found.set('tests', selfTested[0]);
  const pipelines = await Promise.all(
    files.filter((file) => INFRASTRUCTURE.ci.test(file)).map((file) => readSource(root, file)),
  );
  const lacks = (kind: string) => !found.has(kind);
  const untested = untestedFolders(code.filter(isCode), [...files.filter((file) => TEST.test(file)), ...selfTested]);
  const proposals: Proposal[] = [
    {
      name: 'foundation',
      description: `Make ${basename(root)} a project that builds.`,
      patterns: ['manifest', 'gitignore'],
      gaps: [
        lacks('manifest') && { step: 'Set up the package manifest and the build', because: 'There is no manifest.' },
        lacks('gitignore') && { step: 'Add a .gitignore', because: 'There is no .gitignore.', artifact: '.gitignore' },
      ],
    },
    {
      name: 'implementation',
      description: 'Finish the code.',
      patterns: [],
      gaps: [
        code.length === 0 && { step: 'Build the main use case from end to end', because: 'There is no source code.' },
        ...marked.map(({ file, count }) => ({
          step: `Resolve the TODO and FIXME comments in ${file}`,
          because: `${file} has ${count} TODO or FIXME.`,
          isGuess: true,
        })),
      ],
    },
    {
      name: 'testing',
      description: 'Have tests that fail when the product breaks.',
      patterns: ['tests', 'suites'],
      gaps: lacks('tests')
        ? [{ step: 'Add a test runner and tests of the main use case', because: 'There are no tests.' }]
        : untested.map((folder) => ({
            step: `Add tests for ${folder}`,
            because: `No test is named after anything in ${folder}.`,
            isGuess: true,
          })),
    },
    {
      name: 'documentation',
      description: 'Tell a new user what they need.',
      patterns: ['readme', 'docs'],
      gaps: [
        lacks('readme') && { step: 'Write a README.md', because: 'There is no README.', artifact: 'README.md' },
        lacks('docs') &&
          code.length > 10 && {
            step: 'Document the interface in docs/',
            because: `There are ${code.length} source files and no docs folder.`,
            artifact: 'docs/**',
            isGuess: true,
          },
      ],
    },
    {
      name: 'deployment',
      description: 'Check and release every change the same way.',
      patterns: Object.keys(INFRASTRUCTURE),
      gaps: [
        infrastructure &&
          lacks('ci') && { step: 'Add a pipeline that runs the tests', because: 'There is no CI configuration.' },
        ...Object.entries(CHECKED_BY).map(
          ([kind, mention]) =>
            found.has(kind) &&
            !mention.test(pipelines.join('\n')) && {
              step: `Check ${found.get(kind)} in the pipeline`,
              because: `It uses ${kind}, which no pipeline mentions.`,
              isGuess: true,
            },
        ),
      ],
    },
  ];
  const manifests = files.filter((file) => MANIFEST.test(file));
  const suggested = proposals.flatMap((proposal) => suggestion(workspace, proposal, found));
  return {
    message: `Phases proposed from ${files.length} files: ${suggested.length}. Pass those you want to plan_project.`,
    suggested_phases: suggested,
    detected_frameworks: frameworks ? await detectFrameworks(root, manifests) : [],
    detected_patterns: [...found.keys()],
  };
}

function suggestion(workspace: Workspace, proposal: Proposal, found: Map<string, string>) {
  const { name, description, patterns } = proposal;
  const gaps = proposal.gaps.filter((gap) => gap !== false);
  if (gaps.length === 0) return [];
  return {
    name: conventionalName(workspace, name),
    description,
    steps: gaps.map(({ step }) => step),
    artifacts: gaps.flatMap(({ artifact }) => artifact ?? []),
    confidence: gaps.every(({ isGuess }) => isGuess) ? CONFIDENCE.suggested : CONFIDENCE.missing,
    reason: gaps.map(({ because }) => because).join(' '),
    detected_patterns: patterns.flatMap((kind) => found.get(kind) ?? []),
  };
}

/** The files with the most TODO comments, and those that hold their own tests, as Rust's do. */
async function readCode(root: string, code: readonly string[]) {
  const marked = [];
  const selfTested = [];
  for (const file of code) {
    const source = (await readSource(root, file)) ?? '';
    const count = source.match(/(\/\/|#|\*) ?(TODO|FIXME)\b/g)?.length;
    if (count) marked.push({ file, count });
    if (file.endsWith('.rs') && RUST_TESTS.test(source)) selfTested.push(file);
  }
  return { marked: marked.sort((a, b) => b.count - a.count).slice(0, MAX_STEPS), selfTested };
}

/** The folders, two deep, of which neither the name nor a file's name occurs in the path of a test. */
function untestedFolders(code: readonly string[], tests: readonly string[]): string[] {
  const wordsOf = (path: string) =>
    path
      .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')
      .toLowerCase()
      .replace(/\.\w+$/, '')
      .split(/[^\p{L}\p{N}]+/u);
  const tested = new Set(tests.flatMap(wordsOf));
  const folderOf = (file: string) => file.split('/').slice(0, -1).slice(0, 2).join('/');
  const isTested = (file: string) => wordsOf(file).some((word, at) => at > 0 && tested.has(word));
  return [...groupBy(code, folderOf)]
    .flatMap(([folder, files]) => (folder === '' || files.some(isTested) ? [] : folder))
    .slice(0, MAX_STEPS);
}
