import type { TokenNode } from 'react-diff-view';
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

/** The kinds of token that have a colour of their own, by the class that gives it. */
const COLOURS = {
  comment: 'comment prolog doctype',
  keyword: 'keyword atrule important',
  string: 'string char regex attr-value url',
  constant: 'number boolean constant builtin property attr-name key symbol',
  function: 'function class-name tag selector title decorator annotation',
};
const COLOUR_OF = new Map(
  Object.entries(COLOURS).flatMap(([colour, kinds]) => kinds.split(' ').map((kind) => [kind, colour])),
);

/** Tokens and never markup, which the page's policy would refuse. They are flat and few, as each costs an element. */
export function highlight(text: string, language: string): TokenNode[] {
  const pieces: { colour?: string; value: string }[] = [];
  const add = ({ value, properties, children = [] }: TokenNode, inherited?: string) => {
    const kinds: string[] = properties?.className ?? [];
    const colour = kinds.map((kind) => COLOUR_OF.get(kind)).find(Boolean) ?? inherited;
    const last = pieces.at(-1);
    if (value && last && last.colour === colour) last.value += value;
    else if (value) pieces.push({ colour, value });
    for (const child of children) add(child, colour);
  };
  add(refractor.highlight(text, language));
  return pieces.map(({ colour, value }) => {
    const words = { type: 'text', value };
    return colour ? { type: 'element', className: `token ${colour}`, children: [words] } : words;
  });
}
