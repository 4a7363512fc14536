import { dirname } from 'node:path';
import { append, unique } from '../../base/collections.ts';
import { type Element, isMetadata, namesOf, type ParsedFile, referenceOf, type SourceFile } from '../syntax/model.ts';
import type { Library } from './library.ts';
import { IMPLIED_NAMES } from './naming.ts';
import { writtenNames } from './tables.ts';

/** The global namespace: what the top level of every file makes public, and then the library's. */
export class Roots {
  readonly library: Library | undefined;
  /** The top levels that pass on names of others. */
  readonly reexporting: Element[];
  /** Metadata that names what it is about. */
  readonly metadataAbout: Element[] = [];
  private readonly byName = new Map<string, Element[]>();
  /** The names of the members of types; undefined when a type passes imports on, which may have any name. */
  private inheritable: Set<string> | undefined = new Set(IMPLIED_NAMES);
  private readonly importable = new Set(IMPLIED_NAMES);
  /** Both names of each element that has two. */
  private readonly paired = new Set<string>();
  private readonly byPath = new Map<string, Element | undefined>();

  constructor(files: readonly ParsedFile[], library: Library | undefined) {
    this.library = library;
    for (const { elements } of files) for (const element of elements) this.survey(element);
    const roots = files.map(({ root }) => root);
    this.reexporting = roots.filter((root) => root.imports?.some(({ visibility }) => visibility === 'public'));
    for (const element of roots.flatMap((root) => root.children)) {
      if (element.visibility !== 'public') continue;
      for (const name of unique(namesOf(element))) append(this.byName, name, element);
    }
  }

  /** Where several files declare the name, those in the folder of `from` come first, and then the load order. */
  named(name: string, from: SourceFile): Element[] {
    const own = this.byName.get(name);
    if (!own || from.origin === 'library') return this.library?.named(name) ?? [];
    if (own.length === 1) return own;
    const isNear = (element: Element) => dirname(element.file.path) === dirname(from.path);
    return [...own.filter(isNear), ...own.filter((element) => !isNear(element))];
  }

  /** False spares the walk up from a type, which is most of the cost of finding a name that is further out. */
  mayBeInherited(name: string): boolean {
    return !this.inheritable || this.inheritable.has(name) || this.library?.mayDeclare(name) === true;
  }

  /** False for most top-level packages, which spares each import a search through all the others. */
  mayBeImported(name: string): boolean {
    return this.importable.has(name) || this.library?.mayDeclare(name) === true;
  }

  /** False where only an import that spells the name can bring it in, which spares resolving all the others. */
  mayHaveOtherName(name: string): boolean {
    return this.paired.has(name) || this.library?.mayDeclare(name) === true;
  }

  /** An element of the standard library, such as `Parts::Part`. The model may itself be that library. */
  standard(path: string): Element | undefined {
    if (this.byPath.has(path)) return this.byPath.get(path);
    const [first = '', ...rest] = path.split('::');
    const isLibrary = (element: Element) => element.metaclass === 'LibraryPackage';
    let found = this.byName.get(first)?.find(isLibrary) ?? this.library?.named(first).find(isLibrary);
    for (const name of rest) found = found?.children.find((child) => child.name?.text === name);
    this.byPath.set(path, found);
    return found;
  }

  private survey(element: Element): void {
    const { parent, category, shortName, imports } = element;
    if (isMetadata(element) && referenceOf(element, 'mention')) this.metadataAbout.push(element);
    for (const name of writtenNames(element)) {
      if (shortName) this.paired.add(name);
      if (parent?.parent || shortName) this.importable.add(name);
      if (parent?.category !== 'package') this.inheritable?.add(name);
    }
    if (!imports) return;
    for (const { reference, isWildcard, visibility } of imports) {
      if (!isWildcard) this.importable.add(reference.segments.at(-1)?.text ?? '');
      if (category !== 'package' && visibility !== 'private') this.inheritable = undefined;
    }
  }
}
