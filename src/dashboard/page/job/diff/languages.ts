import { refractor } from 'refractor';
import docker from 'refractor/docker';
import jsx from 'refractor/jsx';
import toml from 'refractor/toml';
import tsx from 'refractor/tsx';

for (const language of [docker, jsx, toml, tsx]) refractor.register(language);
refractor.alias({
  bash: ['zsh', 'bashrc'],
  c: ['h'],
  cpp: ['cc', 'cxx', 'hpp', 'hh'],
  ini: ['cfg', 'env', 'properties'],
  javascript: ['cjs', 'mjs'],
  json: ['jsonc', 'jsonl'],
  makefile: ['mk'],
  markup: ['htm', 'vue', 'svelte', 'csproj'],
  python: ['pyi'],
  ruby: ['gemfile', 'rake'],
  rust: ['rs'],
  typescript: ['cts', 'mts'],
});

/** By the file's extension, or by its name if it has none. */
export function languageOf(path: string): string | undefined {
  const name = path.toLowerCase().split(/[./]/).at(-1) ?? '';
  return refractor.listLanguages().includes(name) ? name : undefined;
}

/** A tree of tokens and never markup, which the page's policy would refuse. */
export function highlight(text: string, language: string) {
  return refractor.highlight(text, language).children;
}
