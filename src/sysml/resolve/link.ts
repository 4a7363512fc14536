import type { Reference, SourceFile } from '../syntax/model.ts';
import { parse } from '../syntax/parse.ts';
import { externalName } from './external.ts';
import { Identities } from './identities.ts';
import type { Library } from './library.ts';
import { Resolver } from './resolver.ts';

/** Its `elements` and `references` are in the order of the text. */
export type Model = ReturnType<typeof link>;

/** Parses the files of one model and resolves every reference in them. Their order decides only between namesakes. */
export function link(sources: readonly SourceFile[], library?: Library) {
  const files = sources.map(parse);
  const elements = files.flatMap((file) => file.elements);
  const references: Reference[] = [];
  // Loops, since flatMap is several times slower on this many short lists.
  for (const element of elements) for (const reference of element.references) references.push(reference);
  const resolver = new Resolver(files, library);
  const missed = references.filter((reference) => !resolver.resolve(reference));

  /** References that are taken to lead into a library that is not there, with the name that they keep. */
  const external = new Map<Reference, string>();
  const unresolved: Reference[] = [];
  const hasLibrary = resolver.roots.standard('Base::Anything') !== undefined;
  for (const reference of missed) {
    resolver.allowLookups();
    const name = hasLibrary ? undefined : externalName(resolver, reference);
    if (name !== undefined) external.set(reference, name);
    else if (isAtFault(reference)) unresolved.push(reference);
  }
  return { files, elements, references, resolver, identities: new Identities(resolver), external, unresolved };
}

/** The member of a value that is itself missing, or whose type is not worked out, is not to blame. */
function isAtFault({ base }: Reference): boolean {
  return !base || base.reference?.target !== undefined;
}
