import { append } from '../../base/collections.ts';
import type { Element, SourceFile } from '../syntax/model.ts';
import { unquote } from '../syntax/names.ts';
import { parse } from '../syntax/parse.ts';

const PACKAGE = /\bpackage\s+(?:<\s*(\w+)\s*>\s*)?(\w+|'[^'\r\n]*')/g;

/** All of a model's libraries. A file of the standard one is parsed when one of its packages is first asked for. */
export class Library {
  private readonly declaring = new Map<string, SourceFile[]>();
  private readonly roots = new Map<SourceFile, Element>();
  private readonly words = new Set<string>();

  constructor(files: readonly SourceFile[]) {
    for (const file of files) {
      for (const word of file.text.split(/\W+/)) this.words.add(word);
      const names = /^standard library package /m.test(file.text)
        ? Array.from(file.text.matchAll(PACKAGE), ([, short, name]) => [
            short,
            name?.startsWith("'") ? unquote(name) : name,
          ])
        : this.rootOf(file).children.map(({ name, shortName }) => [shortName?.text, name?.text]);
      for (const name of new Set(names.flat())) if (name) append(this.declaring, name, file);
    }
  }

  get filesParsed(): number {
    return this.roots.size;
  }

  /** Whether the name could be one of the library's, told without parsing any of it. */
  mayDeclare(name: string): boolean {
    return this.words.has(name) || /\W/.test(name);
  }

  named(name: string): Element[] {
    return (this.declaring.get(name) ?? []).flatMap((file) =>
      this.rootOf(file).children.filter((child) => child.name?.text === name || child.shortName?.text === name),
    );
  }

  private rootOf(file: SourceFile): Element {
    const root = this.roots.get(file) ?? parse(file).root;
    this.roots.set(file, root);
    return root;
  }
}
