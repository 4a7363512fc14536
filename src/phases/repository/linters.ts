export interface Linter {
  /** The program, when it is not called as the tool is. */
  program?: string;
  check: string[];
  /** Without this, the tool can only check. */
  fix?: string[];
  /** It finds the files itself. */
  wholeProject?: boolean;
  /** It lists what is wrong and still exits with 0. */
  silentWhenClean?: boolean;
}

export type Role = 'linter' | 'formatter';

const biome = (command: string): Linter => {
  const check = [command, '--colors=off', '--reporter=github', '--no-errors-on-unmatched'];
  return { check, fix: [...check, '--write'] };
};
const goVet: Linter = { program: 'go', check: ['vet', './...'], wholeProject: true };
const rustfmt: Linter = { program: 'cargo', check: ['fmt', '--check', '--', '-l'], fix: ['fmt'], wholeProject: true };

/** sentinel.yml picks from these by name. It cannot give a command line. */
export const LINTERS: Record<Role, Record<string, Linter>> = {
  linter: {
    eslint: { check: [], fix: ['--fix'] },
    biome: biome('lint'),
    ruff: {
      check: ['check', '--no-cache', '--no-fix', '--output-format=concise'],
      fix: ['check', '--no-cache', '--fix', '--output-format=concise'],
    },
    flake8: { check: [] },
    pylint: { check: ['--persistent=n'] },
    govet: goVet,
    'golangci-lint': { check: ['run'], fix: ['run', '--fix'], wholeProject: true },
    clippy: { program: 'cargo', check: ['clippy', '--message-format=short', '--', '-Dwarnings'], wholeProject: true },
    rubocop: { check: ['--format=emacs'], fix: ['--format=emacs', '--autocorrect'] },
    shellcheck: { check: ['--format=gcc'] },
    yamllint: { check: ['--format=parsable'] },
    markdownlint: { check: [], fix: ['--fix'] },
  },
  formatter: {
    prettier: { check: ['--check'], fix: ['--write'] },
    biome: biome('format'),
    black: { check: ['--check'], fix: [] },
    ruff: { check: ['format', '--no-cache', '--check'], fix: ['format', '--no-cache'] },
    gofmt: { check: ['-l'], fix: ['-w'], silentWhenClean: true },
    rustfmt,
    cargofmt: rustfmt,
    shfmt: { check: ['-l'], fix: ['-w'], silentWhenClean: true },
    'clang-format': { check: ['--dry-run', '--Werror'], fix: ['-i'] },
  },
};

const SCRIPTS = ['typescript', 'javascript'];

/** Where sentinel.yml says nothing of a language: the tools whose own configuration is in the repository's root. */
export const CONFIGURED_BY: { file: RegExp; languages: string[]; linter?: string; formatter?: string }[] = [
  { file: /^biome\.jsonc?$/, languages: SCRIPTS, linter: 'biome', formatter: 'biome' },
  { file: /^(eslint\.config\.|\.eslintrc)/, languages: SCRIPTS, linter: 'eslint' },
  { file: /^(prettier\.config\.|\.prettierrc)/, languages: SCRIPTS, formatter: 'prettier' },
  { file: /^\.?ruff\.toml$/, languages: ['python'], linter: 'ruff' },
  { file: /^\.flake8$/, languages: ['python'], linter: 'flake8' },
  { file: /^go\.mod$/, languages: ['go'], linter: 'govet', formatter: 'gofmt' },
  { file: /^Cargo\.toml$/, languages: ['rust'], linter: 'clippy', formatter: 'rustfmt' },
  { file: /^\.rubocop\.yml$/, languages: ['ruby'], linter: 'rubocop' },
  { file: /^\.shellcheckrc$/, languages: ['shell'], linter: 'shellcheck' },
];
