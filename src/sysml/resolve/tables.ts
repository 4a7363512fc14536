import { append } from '../../base/collections.ts';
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

const tables = new WeakMap<Element, Table>();
const subtrees = { public: new WeakMap<Element, Subtree>(), private: new WeakMap<Element, Subtree>() };

export function isVisible(visibility: Visibility, least: Visibility): boolean {
  return visibility === 'public' || least === 'private' || visibility === least;
}

export function tableOf(namespace: Element): Table {
  const known = tables.get(namespace);
  if (known) return known;
  const table: Table = { named: new Map(), positional: [], unnamed: [], redefining: new Map() };
  for (const child of namespace.children) {
    for (const name of writtenNames(child)) append(table.named, name, child);
    if (takesNameByPosition(child)) table.positional.push(child);
    for (const { kind, segments } of child.references) {
      if (kind === 'redefinition') append(table.redefining, segments.at(-1)?.text ?? '', child);
    }
  }
  table.unnamed = table.positional.filter(({ name }) => !name);
  tables.set(namespace, table);
  return table;
}

export function writtenNames(element: Element): string[] {
  if (element.metaclass === 'ConjugatedPortDefinition') return [`~${element.parent?.name?.text}`];
  const name = element.name ?? namingReference(element)?.segments.at(-1);
  const names = name ? [name.text] : [];
  if (element.shortName) names.push(element.shortName.text);
  return names;
}

/** What `::**` reaches below a namespace. */
export function subtreeOf(top: Element, least: 'public' | 'private'): Subtree {
  const known = subtrees[least].get(top);
  if (known) return known;
  const subtree: Subtree = { named: new Map(), importing: [] };
  const visit = (namespace: Element) => {
    if (namespace.imports) subtree.importing.push(namespace);
    const visible = namespace.children.filter((child) => isVisible(child.visibility, least));
    for (const child of visible) for (const name of writtenNames(child)) append(subtree.named, name, child);
    for (const child of visible) visit(child);
  };
  visit(top);
  subtrees[least].set(top, subtree);
  return subtree;
}
