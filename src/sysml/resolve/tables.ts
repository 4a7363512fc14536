import { append, memoize } from '../../base/collections.ts';
import type { Element, Visibility } from '../syntax/model.ts';
import { namingReference, takesNameByPosition } from './naming.ts';

/** Indexes of what a namespace declares. They need no resolution, so they hold for any model that has the file. */

interface Table {
  named: Map<string, Element[]>;
  /** Features that redefine others by their place or role. */
  positional: Element[];
  /** Those of them that take their name that way too. */
  unnamed: Element[];
  /** Features by the last name in each of their redefinitions. */
  redefining: Map<string, Element[]>;
}

interface Subtree {
  named: Map<string, Element[]>;
  importing: Element[];
}

export function isVisible(visibility: Visibility, least: Visibility): boolean {
  return visibility === 'public' || least === 'private' || visibility === least;
}

export const tableOf = memoize((namespace: Element) => {
  const table: Table = { named: new Map(), positional: [], unnamed: [], redefining: new Map() };
  for (const child of namespace.children) {
    for (const name of writtenNames(child)) append(table.named, name, child);
    if (takesNameByPosition(child)) table.positional.push(child);
    for (const { kind, segments } of child.references) {
      if (kind === 'redefinition') append(table.redefining, segments.at(-1)?.text ?? '', child);
    }
  }
  table.unnamed = table.positional.filter(({ name }) => !name);
  return table;
});

export function writtenNames(element: Element): string[] {
  if (element.metaclass === 'ConjugatedPortDefinition') return [`~${element.parent?.name?.text}`];
  const name = element.name ?? namingReference(element)?.segments.at(-1);
  const names = name ? [name.text] : [];
  if (element.shortName) names.push(element.shortName.text);
  return names;
}

/** What `::**` reaches below a namespace, by the least visible that counts. */
export const subtreeOf = {
  public: memoize((top: Element) => collectSubtree(top, 'public')),
  private: memoize((top: Element) => collectSubtree(top, 'private')),
};

function collectSubtree(top: Element, least: Visibility): Subtree {
  const subtree: Subtree = { named: new Map(), importing: [] };
  const visit = (namespace: Element) => {
    if (namespace.imports) subtree.importing.push(namespace);
    const visible = namespace.children.filter((child) => isVisible(child.visibility, least));
    for (const child of visible) for (const name of writtenNames(child)) append(subtree.named, name, child);
    for (const child of visible) visit(child);
  };
  visit(top);
  return subtree;
}
