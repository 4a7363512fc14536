interface Toolchain {
  /** The programs that call for it. */
  programs: string[];
  /** For the services that run a job in a container. */
  image?: string;
  /** The step that installs it on GitHub, where the runner's own does not serve. */
  action?(files: readonly string[]): { uses: string; with: Record<string, string> };
  install?: string;
}

const version = (key: string, files: readonly string[], pinnedIn: string[], otherwise: string) => {
  const file = pinnedIn.find((each) => files.includes(each));
  return file ? { [`${key}-version-file`]: file } : { [`${key}-version`]: otherwise };
};

const TOOLCHAINS: Toolchain[] = [
  {
    programs: ['node', 'npm', 'npx', 'pnpm', 'yarn', 'bun'],
    image: 'node:lts',
    action: (files) => ({
      uses: 'actions/setup-node@v5',
      with: { ...version('node', files, ['.nvmrc', '.node-version'], 'lts/*'), 'package-manager-cache': 'false' },
    }),
  },
  {
    programs: ['python', 'python3', 'pip', 'pytest', 'uv', 'poetry', 'tox'],
    image: 'python:3',
    action: (files) => ({
      uses: 'actions/setup-python@v6',
      with: version('python', files, ['.python-version'], '3.x'),
    }),
  },
  {
    programs: ['go'],
    image: 'golang:1',
    action: (files) => ({ uses: 'actions/setup-go@v6', with: version('go', files, ['go.mod'], 'stable') }),
  },
  { programs: ['cargo'], image: 'rust:1' },
  { programs: ['bundle', 'rake', 'ruby'], image: 'ruby:3' },
  { programs: ['mvn'], image: 'maven:3' },
  { programs: ['pnpm', 'yarn'], install: 'npm install --global --force corepack && corepack enable' },
  { programs: ['bun'], install: 'npm install --global bun' },
  { programs: ['uv'], install: 'pip install uv' },
  { programs: ['poetry'], install: 'pip install poetry' },
];

/** What a machine needs before it can run these commands. */
export function toolchainsFor(commands: readonly string[]): Toolchain[] {
  const programs = new Set(
    commands.flatMap((line) => line.split(/[;&|(]+/).map((part) => /^(?:\w+=\S* )*(\S*)/.exec(part.trim())?.[1])),
  );
  return TOOLCHAINS.filter((toolchain) => toolchain.programs.some((program) => programs.has(program)));
}
