import { append } from '../collections.ts';
import type { Element, SourceFile } from '../syntax/model.ts';
import { unquote } from '../syntax/names.ts';
import { parse } from '../syntax/parse.ts';

const PACKAGE = /\bpackage\s+(?:<\s*(\w+)\s*>\s*)?(\w+|'[^'\r\n]*')/g;

/** The standard library. A file is parsed when one of its packages is first asked for. */
export class Library {
  private readonly packages = new Map<string, SourceFile[]>();
  private readonly roots = new Map<SourceFile, Element>();
  private readonly words = new Set<string>();

  constructor(files: readonly SourceFile[]) {
    for (const file of files) {
      for (const word of file.text.split(/\W+/)) this.words.add(word);
      for (const [, shortName, name = ''] of file.text.matchAll(PACKAGE)) {
        append(this.packages, name.startsWith("'") ? unquote(name) : name, file);
        if (shortName) append(this.packages, shortName, file);
      }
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
    return (this.packages.get(name) ?? []).flatMap((file) => {
      const root = this.roots.get(file) ?? parse(file).root;
      this.roots.set(file, root);
      return root.children.filter((child) => child.name?.text === name || child.shortName?.text === name);
    });
  }
}
