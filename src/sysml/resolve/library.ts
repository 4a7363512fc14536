import { append } from '../../base/collections.ts';
import { type Element, namesOf, type SourceFile } from '../syntax/model.ts';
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
      const isStandard = /^standard library package /m.test(file.text);
      const names = isStandard ? packagesIn(file) : this.rootOf(file).children.flatMap(namesOf);
      for (const name of new Set(names)) if (name) append(this.declaring, name, file);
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
    const files = this.declaring.get(name) ?? [];
    return files.flatMap((file) => this.rootOf(file).children.filter((child) => namesOf(child).includes(name)));
  }

  private rootOf(file: SourceFile): Element {
    const root = this.roots.get(file) ?? parse(file).root;
    this.roots.set(file, root);
    return root;
  }
}

/** Their names and short names, told without parsing. */
function packagesIn({ text }: SourceFile): string[] {
  const written = [...text.matchAll(PACKAGE)].flatMap(([, short = '', name = '']) => [short, name]);
  return written.map((name) => (name.startsWith("'") ? unquote(name) : name));
}
