import type { ParsedFile, Reference, SourceFile } from '../syntax/model.ts';
import { parse } from '../syntax/parse.ts';
import { externalName } from './external.ts';
import type { Library } from './library.ts';
import { Resolver } from './resolver.ts';

export interface Model {
  files: ParsedFile[];
  resolver: Resolver;
  /** References that are taken to lead into a library that is not there, with the name that they keep. */
  external: Map<Reference, string>;
  unresolved: Reference[];
}

/** Parses the files of one model and resolves every reference in them. Their order decides only between namesakes. */
export function link(sources: readonly SourceFile[], library?: Library): Model {
  const files = sources.map(parse);
  const resolver = new Resolver(files, library);
  const missed = referencesIn(files).filter((reference) => !resolver.resolve(reference));

  const model: Model = { files, resolver, external: new Map(), unresolved: [] };
  const hasLibrary = resolver.roots.standard('Base::Anything') !== undefined;
  for (const reference of missed) {
    resolver.allowLookups();
    const name = hasLibrary ? undefined : externalName(resolver, reference);
    if (name !== undefined) model.external.set(reference, name);
    else if (isAtFault(reference)) model.unresolved.push(reference);
  }
  return model;
}

/** In the order of the text. Loops, since flatMap is several times slower on lists this long. */
export function referencesIn(files: readonly ParsedFile[]): Reference[] {
  const all: Reference[] = [];
  for (const { elements } of files)
    for (const { references } of elements) for (const each of references) all.push(each);
  return all;
}

/** The member of a value that is itself missing, or whose type is not worked out, is not to blame. */
function isAtFault({ base }: Reference): boolean {
  return !base || ('reference' in base && base.reference.target !== undefined);
}
