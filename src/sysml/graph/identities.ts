import { effectiveName } from '../resolve/naming.ts';
import type { Resolver } from '../resolve/resolver.ts';
import { type Element, isConnector } from '../syntax/model.ts';
import { spell } from '../syntax/names.ts';

export interface Identity {
  id: string;
  name: string;
  /** Whether the id is a true qualified name, with no numbered step in it. */
  isQualified: boolean;
}

/**
 * Decides which elements are nodes, and their ids. An element with no qualified name is a node when it connects
 * something or holds a declared name, and is then numbered within its owner: `Car::@connection2`.
 */
export class Identities {
  private readonly known = new Map<Element, Identity | undefined>();

  constructor(private readonly resolver: Resolver) {}

  of(element: Element): Identity | undefined {
    const { parent } = element;
    if (!parent) return undefined;
    if (!this.known.has(element)) this.identifyChildren(parent);
    return this.known.get(element);
  }

  /** The element itself if it is a node, or else the nearest owner that is. */
  nearest(element: Element): Element | undefined {
    let current: Element | undefined = element;
    while (current && !this.of(current)) current = current.parent;
    return current;
  }

  private identifyChildren(parent: Element): void {
    const owner = this.of(parent);
    const isReachable = owner !== undefined || !parent.parent;
    const prefix = owner ? `${owner.id}::` : '';
    const isOwnerQualified = owner?.isQualified ?? true;
    const taken = new Set(parent.children.map(({ name }) => name?.text));
    const counts = new Map<string, number>();

    for (const child of parent.children) {
      this.resolver.allowLookups();
      const name = isReachable ? effectiveName(this.resolver, child) : undefined;
      const isDeclared = child.name !== undefined || child.shortName !== undefined;
      const isNamed =
        name !== undefined && (isDeclared || (!taken.has(name) && (isOwnerQualified || !child.isShorthand)));
      if (!isReachable || child.category === 'alias' || child.role === 'expressionBody')
        this.known.set(child, undefined);
      else if (isNamed) {
        taken.add(name);
        this.known.set(child, { id: prefix + spell(name), name, isQualified: isOwnerQualified });
      } else if (isConnector(child) || holdsName(child)) {
        const kind = child.metaclass
          .replace(/(Connector)?(As)?Usage$/, '')
          .replace(/^./, (first) => first.toLowerCase());
        const count = (counts.get(kind) ?? 0) + 1;
        counts.set(kind, count);
        this.known.set(child, { id: `${prefix}@${kind}${count}`, name: '', isQualified: false });
      } else this.known.set(child, undefined);
    }
  }
}

function holdsName({ children }: Element): boolean {
  return children.some(
    (child) => child.role !== 'expressionBody' && (child.name || isConnector(child) || holdsName(child)),
  );
}
