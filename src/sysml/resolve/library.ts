import { append } from '../collections.ts';
import type { Element, SourceFile } from '../syntax/model.ts';
import { unquote } from '../syntax/names.ts';
import { parse } from '../syntax/parse.ts';

const PACKAGE = /\bpackage\s+(?:<\s*(\w+)\s*>\s*)?(\w+|'[^'\r\n]*')/g;

/** The standard library. A file is parsed when one of its packages is first asked for. */
export class Library {
  private readonly mayDeclare = new Map<string, SourceFile[]>();
  private readonly roots = new Map<SourceFile, Element>();

  constructor(files: readonly SourceFile[]) {
    for (const file of files) {
      for (const [, shortName, name = ''] of file.text.matchAll(PACKAGE)) {
        append(this.mayDeclare, name.startsWith("'") ? unquote(name) : name, file);
        if (shortName) append(this.mayDeclare, shortName, file);
      }
    }
  }

  get filesParsed(): number {
    return this.roots.size;
  }

  named(name: string): Element[] {
    return (this.mayDeclare.get(name) ?? []).flatMap((file) => {
      const root = this.roots.get(file) ?? parse(file).root;
      this.roots.set(file, root);
      return root.children.filter((child) => child.name?.text === name || child.shortName?.text === name);
    });
  }
}
