interface Toolchain {
  /** The programs that call for it. */
  programs: string[];
  /** The files that call for it, when the commands only run make or a script. */
  manifests?: string[];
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
    manifests: ['package.json'],
    image: 'node:lts',
    action: (files) => ({
      uses: 'actions/setup-node@v5',
      with: { ...version('node', files, ['.nvmrc', '.node-version'], 'lts/*'), 'package-manager-cache': 'false' },
    }),
  },
  {
    programs: ['python', 'python3', 'pip', 'pip3', 'pytest', 'uv', 'poetry', 'tox'],
    manifests: ['pyproject.toml', 'requirements.txt', 'setup.py'],
    image: 'python:3',
    action: (files) => ({
      uses: 'actions/setup-python@v6',
      with: version('python', files, ['.python-version'], '3.x'),
    }),
  },
  {
    programs: ['go'],
    manifests: ['go.mod'],
    image: 'golang:1',
    action: (files) => ({ uses: 'actions/setup-go@v6', with: version('go', files, ['go.mod'], 'stable') }),
  },
  { programs: ['cargo'], manifests: ['Cargo.toml'], image: 'rust:1' },
  {
    programs: ['bundle', 'rake', 'ruby'],
    manifests: ['Gemfile'],
    image: 'ruby:3',
    action: (files) => ({
      uses: 'ruby/setup-ruby@v1',
      with: { 'ruby-version': files.includes('.ruby-version') ? '.ruby-version' : 'ruby' },
    }),
  },
  { programs: ['mvn', './mvnw'], manifests: ['pom.xml'], image: 'maven:3' },
  { programs: ['gradle', './gradlew'], manifests: ['build.gradle', 'build.gradle.kts'], image: 'gradle:jdk21' },
  { programs: ['dotnet'], image: 'mcr.microsoft.com/dotnet/sdk:latest' },
  { programs: ['composer', 'php'], manifests: ['composer.json'], image: 'composer:2' },
  { programs: ['pnpm', 'yarn'], install: 'npm install --global --force corepack && corepack enable' },
  { programs: ['bun'], install: 'npm install --global bun' },
  { programs: ['uv'], install: 'pip install uv' },
  { programs: ['poetry'], install: 'pip install poetry' },
  { programs: ['pytest'], install: 'pip install pytest' },
  { programs: ['tox'], install: 'pip install tox' },
];

export type Tools = ReturnType<typeof toolsFor>;

/** What a machine needs before it can run these commands. The repository's `files` tell the versions. */
export function toolsFor(commands: readonly string[], files: readonly string[]) {
  const programs = new Set(commands.flatMap((line) => line.split(/[;&|(]+/).flatMap(programsOf)));
  const named = TOOLCHAINS.filter((toolchain) => toolchain.programs.some((program) => programs.has(program)));
  const implied = TOOLCHAINS.filter(({ manifests }) => manifests?.some((file) => files.includes(file)));
  const needed = named.length > 0 ? named : implied;
  return {
    images: needed.flatMap(({ image }) => image ?? []),
    actions: needed.flatMap(({ action }) => action?.(files) ?? []),
    installs: needed.flatMap(({ install }) => install ?? []),
  };
}

/** `python -m pytest` needs both. */
function programsOf(command: string): string[] {
  const [, program = '', module] = /^(?:\w+=\S* )*(\S*)(?: -m (\S+))?/.exec(command.trim()) ?? [];
  return module && /^python3?$/.test(program) ? [program, module] : [program];
}
